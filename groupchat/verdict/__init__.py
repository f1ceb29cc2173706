"""How a run closes: with a verdict, findings, a summary or the final draft, and a program's typed output."""
