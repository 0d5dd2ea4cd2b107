"""The baseline of `server_board`: an empty Flask route under the server's own gunicorn."""

from flask import Flask

from server.operations.children import read_orders
from server.operations.web_process import WebProcess


class EmptyRoute(WebProcess):
    def load(self) -> Flask:
        super().load()
        app = Flask(__name__)
        app.get("/")(lambda: "")
        return app


if __name__ == "__main__":
    EmptyRoute(*read_orders()).run()
