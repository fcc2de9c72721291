"""What a stored run shows. No inference happens here."""
