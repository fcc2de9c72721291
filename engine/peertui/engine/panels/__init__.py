"""From the name of a panel to agents: the configuration, model files on this machine, and downloads."""
