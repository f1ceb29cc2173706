"""Claude's Messages API, at Anthropic, Amazon Bedrock and Vertex AI."""
