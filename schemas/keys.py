"""API keys."""

from marshmallow import Schema, fields

from schemas.fields import Name, Sparse, choice, moment
from services.vocabulary import ROLES


class NewKeySchema(Sparse):
    role = choice(*ROLES, required=True)
    principal = Name(metadata={"description": "Reuse it to replace a key. Default: a new one."})


class KeySchema(Schema):
    id = fields.String(required=True)
    principal = fields.String(required=True)
    role = fields.String(required=True)
    created_at = moment()
    revoked_at = moment(allow_none=True)


class CreatedKeySchema(KeySchema):
    key = fields.String(required=True, metadata={"description": "Shown only this once."})


class CallerSchema(Schema):
    agency = fields.String(required=True)
    principal = fields.String(required=True)
    role = fields.String(required=True)
    key_id = fields.String(required=True)
    rights = fields.List(fields.String(), required=True)
    csrf_token = fields.String(
        required=True, allow_none=True, metadata={"description": "Only for a console's sign-in."}
    )
