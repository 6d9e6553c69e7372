"""The command line, the HTTP API and the web page: the only code that talks to people."""
