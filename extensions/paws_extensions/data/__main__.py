from paws_extensions.data.server import server

server.run()
