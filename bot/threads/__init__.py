"""What a worker does with a thread while it holds the lease: reading its inbox, running it and showing it."""
