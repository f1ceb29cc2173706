"""The stand-in's file host, with Slack's checks of scope and size."""

from aiohttp import web

from bot.playground.fake_slack.files import MAX_UPLOAD, SIGN_IN, Files
from bot.playground.fake_slack.workspace import BOT_USER, Change, Refusal


class StrictFiles(Files):
    def __init__(self, slack):
        super().__init__(slack.workspace, slack.bot_token)
        self._slack = slack
        self._lengths = {}

    def delete(self, file_id: str) -> None:
        if file_id not in self.described:
            raise Refusal("file_not_found")
        if self.described[file_id]["user"] != BOT_USER:
            raise Refusal("cant_delete_file")
        self._workspace.apply(Change(files={file_id: None}))
        del self.described[file_id]

    def begin_upload_of(self, name, length):
        if not length.isdecimal() or not int(length):
            raise Refusal("invalid_arguments", "length must be a number of bytes, greater than 0")
        if int(length) > MAX_UPLOAD:
            raise Refusal("file_upload_size_restricted")
        ticket = self.begin_upload(name)
        self._lengths[ticket["file_id"]] = int(length)
        return ticket

    def complete_uploads(self, wanted):
        if not isinstance(wanted, list) or not all(isinstance(each, dict) and "id" in each for each in wanted):
            raise Refusal("invalid_arguments", "files must be an array of objects with an id")
        return super().complete_uploads(wanted)

    async def _receive(self, request):
        file_id, length = request.match_info["id"], len(await request.read())
        if file_id in self._uploads and length != self._lengths[file_id]:
            raise web.HTTPBadRequest(text=f"Expected {self._lengths[file_id]} bytes, and got {length}.")
        return await super()._receive(request)

    async def _serve_app(self, request):
        if "files:read" not in self._slack.scopes:
            return web.Response(text=SIGN_IN, content_type="text/html")
        return await super()._serve_app(request)
