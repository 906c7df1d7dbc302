"""The web page, the HTTP API, OpenRefine and AWS Lambda. They hold no matching logic of their own."""
