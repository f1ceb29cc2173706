"""What a team has outside any one thread: its panels, its spending, and answers about the bot."""
