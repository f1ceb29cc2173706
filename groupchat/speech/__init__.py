"""Reading what people type, with no model: commands, votes, options and search words."""
