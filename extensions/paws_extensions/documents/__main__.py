from paws_extensions.documents.server import server

server.run()
