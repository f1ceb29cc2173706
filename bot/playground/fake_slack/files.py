"""Slack's file host: what people attach, what the app uploads, and who may fetch it."""

import mimetypes
import secrets
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from aiohttp import web

from bot.playground.fake_slack.workspace import BOT_USER, TEAM, Change, Json, Refusal, StoredFile, Workspace

Attachment = tuple[str, bytes, str]  # name, content, media type

MAX_UPLOAD = 32_000_000
MAX_SNIPPET = 1_000_000

_FILETYPES = {"txt": "text", "md": "markdown", "py": "python", "js": "javascript", "yml": "yaml", "": "binary"}
SIGN_IN = "<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in to Playground</body></html>"
_NEVER_RENDERED = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'none'; sandbox"}


@dataclass
class _Upload:
    name: str
    content: bytes | None = None


class Files:
    def __init__(self, workspace: Workspace, bot_token: str) -> None:
        self.url = ""
        self.described: dict[str, Json] = {}
        self._workspace = workspace
        self._bot_token = bot_token
        self._uploads: dict[str, _Upload] = {}

    def add_to(self, app: web.Application) -> None:
        app.router.add_post("/upload/v1/{id}", self._receive)
        app.router.add_get("/files-pri/{team}-{id}/{name:.*}", self._serve_app)
        app.router.add_get("/downloads/{id}", self._serve)

    def attach(self, attachment: Attachment, user: str, file_id: str | None = None) -> Json:
        """Keep a file, and describe it as a message does."""
        name, content, mimetype = attachment
        file_id = file_id or _new_id()
        self._workspace.apply(Change(files={file_id: StoredFile(name, mimetype, content)}))
        suffix = PurePosixPath(name).suffix.removeprefix(".").lower()
        folder, leaf = f"{self.url}files-pri/{TEAM}-{file_id}", quote(name, safe="")
        self.described[file_id] = {
            "id": file_id,
            "name": name,
            "title": name,
            "user": user,
            "mimetype": mimetype,
            "filetype": _FILETYPES.get(suffix, suffix),
            "size": len(content),
            "mode": "snippet" if mimetype.startswith("text/") and len(content) <= MAX_SNIPPET else "hosted",
            "is_external": False,
            "url_private": f"{folder}/{leaf}",
            "url_private_download": f"{folder}/download/{leaf}",
        }
        return self.described[file_id]

    def begin_upload(self, name: str) -> Json:
        file_id = _new_id()
        self._uploads[file_id] = _Upload(name)
        return {"file_id": file_id, "upload_url": f"{self.url}upload/v1/{file_id}"}

    def complete_uploads(self, wanted: list[Json]) -> list[Json]:
        """Each upload can be completed once, after its bytes have come."""
        described = []
        for each in wanted:
            upload = self._uploads.pop(str(each["id"]), None)
            if not upload or upload.content is None:
                raise Refusal("file_not_found")
            guessed = "text/plain" if upload.name.endswith(".md") else mimetypes.guess_type(upload.name)[0]
            attachment = (upload.name, upload.content, guessed or "application/octet-stream")
            file = self.attach(attachment, BOT_USER, each["id"])
            described.append(file | {"title": each.get("title") or upload.name})
        return described

    async def _receive(self, request: web.Request) -> web.Response:
        upload = self._uploads.get(request.match_info["id"])
        if not upload:
            raise web.HTTPNotFound
        upload.content = await request.read()
        return web.Response(text=f"OK - {len(upload.content)}")

    async def _serve_app(self, request: web.Request) -> web.Response:
        """Serves a file to the app. Without the token, it gets the sign-in page, still as a 200."""
        if request.headers.get("Authorization") != f"Bearer {self._bot_token}":
            return web.Response(text=SIGN_IN, content_type="text/html")
        return await self._serve(request)

    async def _serve(self, request: web.Request) -> web.Response:
        file = self._workspace.files.get(request.match_info["id"])
        if not file:
            raise web.HTTPNotFound
        headers = {
            "Content-Type": file.mimetype if "team" in request.match_info else "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        }
        return web.Response(body=file.content, headers=headers | _NEVER_RENDERED)


def _new_id() -> str:
    return f"F{secrets.token_hex(5).upper()}"
