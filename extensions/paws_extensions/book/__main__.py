from paws_extensions.book.server import server

server.run()
