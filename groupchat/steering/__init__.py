"""What people can do to a run: commands, replies, and requests in their own words."""
