from paws_extensions.files.server import server

server.run()
