"""What a team decided: recording it, finding it again and reviewing it."""
