"""What the operator provides: settings, the config file, models and panel files."""
