from paws_extensions.llm.server import server

server.run()
