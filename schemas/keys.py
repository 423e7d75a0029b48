"""API keys, and the people who call."""

from marshmallow import Schema, fields, validate

from schemas.fields import Flag, Name, Sparse, Strict, Text, choice, moment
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


class RevocationSchema(Strict):
    keep_an_admin = Flag(metadata={"description": "Refuse if it is the last admin key."})


class PeopleQuerySchema(Strict):
    q = Text(255, metadata={"description": "Part of the principal or the name."})
    principal = fields.List(Name(), validate=validate.Length(max=50))
    principal.is_multiple = True  # type: ignore[attr-defined]


class PersonSchema(Schema):
    principal = fields.String(required=True)
    name = fields.String(
        required=True, allow_none=True, metadata={"description": "From the identity provider."}
    )


class PeopleSchema(Schema):
    items = fields.List(fields.Nested(PersonSchema), required=True)


class CallerSchema(PersonSchema):
    agency = fields.String(required=True)
    role = fields.String(required=True)
    key_id = fields.String(required=True)
    rights = fields.List(fields.String(), required=True)
    csrf_token = fields.String(
        required=True, allow_none=True, metadata={"description": "Only for a console's sign-in."}
    )
