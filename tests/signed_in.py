"""A client that has exchanged its key for the console's cookie."""

from tests.service import Client


class SignedIn(Client):
    def __init__(self, app, key):
        super().__init__(app, key)
        self.browser, self.csrf_token = app.test_client(), ""
        bearer = {"Authorization": f"Bearer {key['key']}"}
        self.welcome = self.call("POST", "/console/sign-in", expect=204, headers=bearer)
        self.csrf_token = self.get("/v1/me").json["csrf_token"]

    def call(self, method, path, body=None, expect=None, headers=(), **options):
        headers = {"X-CSRF-Token": self.csrf_token, **dict(headers)}
        options["json" if isinstance(body, dict) else "data"] = body
        response = self.browser.open(path, method=method, headers=headers, **options)
        assert expect in (None, response.status_code), response.text
        return response
