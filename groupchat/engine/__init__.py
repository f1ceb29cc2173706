"""The plan that says what happens next, the interpreter of what people do, and the one loop that carries both out."""
