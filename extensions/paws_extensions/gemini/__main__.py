from paws_extensions.gemini.server import server

server.run()
