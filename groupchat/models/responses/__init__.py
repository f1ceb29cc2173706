"""OpenAI's Responses API, which is used for requests with tools at OpenAI and Azure."""
