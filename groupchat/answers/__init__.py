"""Reading what a model wrote: the speaker's own words in a turn, and the data in a structured answer."""
