"""The usual names of a chat log's columns, in English and Chinese."""

import re
from collections.abc import Iterable
from functools import lru_cache

from streamer.processing.field_names import KIND_FIELDS, ROLE_FIELDS, plain_name

# For each purpose, the names in order of preference, without case, spaces or punctuation.
_NAMES = {
    "conversation_id": "conversationid conversation convid convoid conv chatid sessionid session ticketid ticket"
    " ticketnumber ticketno dialogueid dialogid dialogue dialog threadid caseid casenumber case chat roomid"
    " 会话id 会话 会话编号 会话号 对话id 对话编号 对话 工单id 工单号 工单编号 工单 會話id 會話 會話編號 對話id 對話",
    "text": "text messagetext messagebody messagecontent content body message msg utterance said comment chattext"
    " 内容 消息内容 聊天内容 对话内容 会话内容 发言内容 消息 文本 正文 聊天记录 內容 訊息內容 訊息",
    "role": ROLE_FIELDS,
    "speaker": "speaker sender author from who sentby speakerid senderid authorid speakername sendername authorname"
    " participant 发送者 发送人 发送方 发言人 发言者 说话人 发件人 發送者 發言人",
    "message_id": "messageid msgid utteranceid tweetid commentid id messagesid smsmessagesid smssid sid"
    " 消息id 消息编号 訊息id",
    "timestamp": "timestamp datetime time sentat senttime sendtime messagetime createdat createtime created sent when"
    " ts datesent sentdate 时间 发送时间 消息时间 聊天时间 时间戳 创建时间 日期时间 時間 發送時間",
    "date": "date day 日期",
    "reply_to": "replyto replytoid inreplyto inreplytoid replytomessageid replytomsgid inresponseto inresponsetotweetid"
    " inreplytotweetid inreplytostatusid parentmessageid parentcommentid parentid 回复id 引用消息id",
    "recipient": "to recipient receiver recipientid receiverid 接收者 接收人 接收方 收件人",
    "inbound": "inbound isinbound incoming isincoming iscustomer fromcustomer",
    "outbound": "outbound isoutbound outgoing isoutgoing isagent isstaff fromagent",
    "attachments": "attachments attachment 附件",
    "closed": "closed",
    "sequence": "position sequence",
    "labels": "labels",
    "act": "act dialogueact dialogact 对话行为",
    "parent": "parent parents",
    "waits": "waits",
    "settles": "settles",
    "kind": KIND_FIELDS,
}
# Beside a role, these may name the customer on every row, so they count only when nothing else says who wrote.
_LAST_RESORT_SPEAKERS = ("user", "username", "userid", "name", "nickname", "用户", "用户名", "昵称", "姓名")

# The roles that a column of true and false gives.
ROLES_BY_FLAG = {"inbound": ("customer", "agent"), "outbound": ("agent", "customer")}

# Patterns for the kinds and roles that are something other than speech. They serve as JMESPath literals too.
KINDS_TO_SKIP = {
    "typing": r"(?i)^\s*(typing([ _-]?(on|off))?|正在输入)\s*$",
    "event": r"(?i)^\s*(participant[ _-]?)?(join|joined|leave|left)\s*$",
    "tool call": r"(?i)^\s*(tool|function)([ _-]?(call|result))?\s*$",
}


def usual_columns(names: Iterable[str], chosen: Iterable[str] = ()) -> dict[str, str]:
    """For each purpose, the name that serves it. Names that the user has `chosen` for something are left out."""
    taken = set(chosen)
    present = {plain_name(name): name for name in reversed(list(names)) if name not in taken}
    found = {}
    for purpose, usual in _NAMES.items():
        if name := next((present[plain] for plain in usual.split() if plain in present), None):
            found[purpose] = name
    last_resorts = [present[plain] for plain in _LAST_RESORT_SPEAKERS if plain in present]
    if last_resorts and "role" not in found:
        found.setdefault("speaker", last_resorts[0])
    if "conversation_id" in found:
        found.pop("recipient", None)
    if "timestamp" not in found and "date" in found:
        found["timestamp"] = found.pop("date")
    return found


def guessed_reply_column(names: dict[str, str]) -> str | None:
    """The column taken for `reply_to`, unless it has that very name and there are ids for it to name."""
    name = names.get("reply_to")
    return None if name == "reply_to" and "message_id" in names else name


def missing_fields(found: Iterable[str]) -> list[str]:
    """What every message needs, but for its conversation, and these lack."""
    purposes = set(found)
    return ["text"] * ("text" not in purposes) + ["speaker"] * purposes.isdisjoint(("speaker", "role", *ROLES_BY_FLAG))


@lru_cache(1024)
def kind_to_skip(kind: str) -> str | None:
    """The reason to skip a row of this kind, if there is one."""
    return next((reason for reason, words in KINDS_TO_SKIP.items() if re.match(words, kind)), None)
