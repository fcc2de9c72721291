"""Questions as people type them, and as their files hold them."""
