"""A browser's session, and the files of the dashboard."""

import json
import re
import unittest

from fleets import Served
from harness import ROOT, run

HOST = {"Host": "gpus.example.org"}


class Sessions(Served):
    def sign_in(self, token, **headers):
        """The headers of a page that has signed in, and the cookie as it was set."""
        reply = self.service.request("POST", "/api/v1/session", token, headers={**HOST, **headers})
        self.assertEqual(reply.status, 200, reply.text)
        cookie = reply.headers["Set-Cookie"]
        return {"Cookie": cookie.partition(";")[0], "Gpureap-Guard": reply.json["guard"]}, cookie

    def ask(self, line, headers):
        method, path = line.split()
        return self.service.request(method, "/api/v1/" + path, headers={**HOST, **headers})

    def test_a_session_has_its_tokens_rights_while_both_last(self):
        self.service = self.serve()
        page, _ = self.sign_in(self.service.token("tenant", tenant="acme"))
        who = self.ask("GET session", page).json
        self.assertEqual([who[key] for key in ("role", "tenant", "by", "actor")],
                         ["tenant", "acme", "session", "token:1"])
        self.assertEqual(self.ask("POST pause", page).status, 403)
        self.assertEqual(self.ask("POST session", page).status, 403, "it would never end")
        self.service.close()
        self.service.start()
        self.assertEqual(self.ask("GET status", page).status, 200)
        run("token", "revoke", "--data", self.service.data, 1)
        self.assertIn("revoked", self.ask("GET status", page).json["error"])

    def test_it_ends_when_signed_out_replaced_or_old(self):
        self.service = self.serve()
        token = self.service.token()
        out, replaced, old = (self.sign_in(token)[0] for _ in range(3))
        self.assertIn("Max-Age=0", self.ask("POST session/end", out).headers["Set-Cookie"])
        self.sign_in(token, **replaced)
        self.assertEqual([self.ask("GET status", page).status for page in (out, replaced, old)],
                         [401, 401, 200])
        self.service.sql("UPDATE sessions SET expires_ms = expires_ms - 12 * 3600000")
        self.assertEqual(self.ask("GET status", old).status, 401)
        self.sign_in(token)
        self.assertEqual(self.service.sql("SELECT count(*) FROM sessions"), [(1,)])

    def test_the_cookie_alone_changes_nothing(self):
        self.service = self.serve()
        (page, _), (other, _) = (self.sign_in(self.service.token()) for _ in range(2))
        for headers in [{"Cookie": page["Cookie"]}, {**page, "Gpureap-Guard": ""},
                        {**page, "Gpureap-Guard": other["Gpureap-Guard"]},
                        {**page, "Sec-Fetch-Site": "same-site"},
                        {**page, "Sec-Fetch-Site": "cross-site"}]:
            self.assertEqual(self.ask("POST pause", headers).status, 403, headers)
        self.assertEqual(self.ask("POST write", page).status, 401)
        self.assertEqual(self.service.sql("SELECT id FROM orders"), [])
        self.assertEqual(self.ask("POST pause", {**page, "Sec-Fetch-Site": "same-origin"}).status, 200)
        stored = json.dumps(self.service.sql("SELECT hash, guard FROM sessions"), default=bytes.hex)
        for secret in page["Cookie"].partition("=")[2], page["Gpureap-Guard"]:
            self.assertNotIn(secret.encode().hex(), stored)

    def test_the_cookie_is_secure_wherever_there_is_tls(self):
        strict = r"=[\w-]{43}; Path=/; Max-Age=43200; HttpOnly; SameSite=Strict"
        self.service = self.serve()
        token = self.service.token()
        self.assertRegex(self.sign_in(token)[1], f"^gpureap{strict}$")
        self.assertRegex(self.sign_in(token, Host="[::1]:8000")[1], "^gpureap-8000=")
        self.assertRegex(self.sign_in(token, Origin="https://gpus.example.org")[1], "^__Host-.*Secure$")
        self.service.close()
        self.service = self.serve({"server": {"behind_proxy": True}})
        page, cookie = self.sign_in(token)
        self.assertRegex(cookie, f"^__Host-gpureap{strict}; Secure$")
        planted = {"Cookie": page["Cookie"].removeprefix("__Host-")}
        self.assertEqual([self.ask("GET status", h).status for h in (page, planted)], [200, 401])


class Files(Served):
    def test_they_are_built_in_and_may_load_only_each_other(self):
        service = self.serve()
        page = service.get("/", utm_source="mail")
        policy = page.headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy)
        self.assertEqual(set(re.findall(r" ([^ ;]+)(?:;|$)", policy)), {"'none'", "'self'"})
        self.assertNotRegex(policy, r"unsafe|\*|:")
        for file in (ROOT / "web" / "app").iterdir():
            self.assertEqual(service.get("/app/" + file.name).text, file.read_text())
        self.assertIn("dygraphs", service.get("/app/dygraph.min.js").text)
        again = service.request("GET", "/", headers={"If-None-Match": page.headers["ETag"]})
        self.assertEqual((again.status, again.text), (304, ""))
        for path in "/app/", "/app/none.js", "/app/../ledger.db", "/app/main.js" + "x" * 99:
            self.assertEqual(service.get(path).status, 404, path)


if __name__ == "__main__":
    unittest.main()
