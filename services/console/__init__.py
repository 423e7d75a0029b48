"""The web console: pages that call the same `/v1` routes as any other client."""
