from paws_extensions.http.server import server

server.run()
