"""The App Home tab, and the modals in which a team keeps its own panels and each channel's settings."""
