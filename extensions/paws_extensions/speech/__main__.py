from paws_extensions.speech.server import server

server.run()
