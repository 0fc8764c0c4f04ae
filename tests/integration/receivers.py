"""Stand-ins on loopback for the services that take alerts, held to their documentation."""

import email.policy
import email.utils
import http.server
import json
import re
import socketserver
import ssl
import threading
import time


def certificate(work, name):
    """Writes a self-signed one for 127.0.0.1, and gives a server's context with it."""
    work.run(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(),
        *f"-keyout {name}.key -out {name} -subj /CN={name}".split(),
        *"-addext subjectAltName=IP:127.0.0.1".split(),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(work.folder / name, work.folder / f"{name}.key")
    return tls


def serve(test, server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)


class Webhook(http.server.ThreadingHTTPServer):
    """Keeps what it accepts. `status` decides, from the message."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, text = self.server.answer(self, body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def date_time_string(self, timestamp=None):
            return email.utils.formatdate(time.time() + self.server.clock_lead, usegmt=True)

        def log_message(self, *_):
            pass

    def __init__(self, test, tls=None):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.messages, self.authorizations, self.status = [], [], lambda _: 200
        self.clock_lead = 0
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/hook"
        serve(test, self)

    def answer(self, request, body):
        message = json.loads(body)
        status = self.status(message)
        if status == 200:
            self.authorizations.append(request.headers["Authorization"])
            self.messages.append(message)
        return status, ""

    def events(self):
        return [(message["event"], message["incident"]["id"]) for message in self.messages]


class Slack(Webhook):
    """Its messages are the text as a reader sees it."""

    last, refused = -1.0, 0

    def answer(self, request, body):
        text = json.loads(body)["text"]
        if time.monotonic() < self.last + 1 or len(text) > 4000:
            self.refused += 1
            return 429, "rate_limited"
        self.last = time.monotonic()
        text = re.sub(r"<[^>]*>", "(a link or a mention)", text)
        self.messages.append(text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        return 200, "ok"


class Teams(Webhook):
    """A connector, or a workflow, which drops what is not a card without a word."""

    workflow, throttled = False, False

    def answer(self, request, body):
        message = json.loads(body)
        cards = [
            attachment["content"]
            for attachment in message.get("attachments", [])
            if attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
            and attachment["content"]["type"] == "AdaptiveCard"
        ]
        error = 429 if self.throttled else 413 if 2 * len(body) > 28_000 else None if cards else 400
        if not error:
            runs = [run for block in cards[0]["body"] for run in block["inlines"]]
            self.messages.append("\n".join(run["text"] for run in runs))
        if self.workflow:
            return 202, ""
        return 200, f"Microsoft Teams endpoint returned HTTP error {error}" if error else "1"


class PagerDuty(Webhook):
    KEY = "0123456789abcdef0123456789abcdef"

    def __init__(self, test):
        self.open, self.down = {}, False
        super().__init__(test)

    def answer(self, request, body):
        event = json.loads(body)
        key, payload = event["dedup_key"], event.get("payload", {})
        if self.down:
            return 429, ""
        valid = (request.path, event["routing_key"]) == ("/v2/enqueue", self.KEY)
        valid &= 0 < len(key) <= 255 and len(body) <= 512_000
        if valid and event["event_action"] == "resolve":
            self.open.pop(key, None)
        elif (
            valid
            and event["event_action"] == "trigger"
            and 0 < len(payload["summary"]) <= 1024
            and payload["source"]
            and payload["severity"] in ("critical", "error", "warning", "info")
        ):
            if key not in self.open:
                self.open[key] = payload
                self.messages.append(payload)
        else:
            return 400, '{"status":"invalid event"}'
        return 202, json.dumps({"status": "success", "dedup_key": key})


class MailServer(socketserver.ThreadingTCPServer):
    """Offers STARTTLS if it has `tls`, and refuses recipients named gone@."""

    daemon_threads = True

    class Handler(socketserver.StreamRequestHandler):
        def say(self, text):
            self.wfile.write(text.encode() + b"\r\n")

        def finish(self):
            super().finish()
            self.request.close()

        def handle(self):
            server, secure = self.server, False
            self.say("220 ready")
            while line := self.rfile.readline().decode().strip():
                verb = line.split()[0].upper()
                if verb == "EHLO":
                    offer = "250-STARTTLS\r\n" if server.tls and not secure else ""
                    self.say(f"250-hello\r\n{offer}250 AUTH PLAIN")
                elif verb == "STARTTLS":
                    self.say("220 go on")
                    self.request, secure = server.tls.wrap_socket(self.request, True), True
                    self.setup()
                elif verb == "AUTH":
                    self.say("334 ")
                    server.logins.append(self.rfile.readline().strip())
                    self.say("235 welcome")
                elif verb == "DATA":
                    self.say("354 go on")
                    lines = [x.removeprefix(b".") for x in iter(self.rfile.readline, b".\r\n")]
                    if not all(x.endswith(b"\r\n") and x.isascii() and len(x) < 999 for x in lines):
                        return self.say("500 bad line")
                    mail = email.message_from_bytes(b"".join(lines), policy=email.policy.default)
                    server.mails.append((mail, secure))
                    self.say("250 queued")
                elif verb == "QUIT":
                    return self.say("221 bye")
                else:
                    self.say("550 no such user" if "<gone@" in line else "250 ok")

    def __init__(self, test, tls=None):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.tls, self.mails, self.logins = tls, [], []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        serve(test, self)

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""

    @property
    def messages(self):
        return [mail.get_body().get_content() for mail, _ in self.mails]
