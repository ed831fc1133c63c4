"""The JSON API: routes, request bodies and error replies."""
