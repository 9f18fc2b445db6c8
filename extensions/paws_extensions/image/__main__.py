from paws_extensions.image.server import server

server.run()
