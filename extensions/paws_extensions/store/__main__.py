from paws_extensions.store.server import server

server.run()
