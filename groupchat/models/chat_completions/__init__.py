"""OpenAI's Chat Completions API, which nearly every provider offers."""
