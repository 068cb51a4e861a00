//! What is known of the values that an input takes.

use std::sync::Arc;

use crate::document::Json;
use crate::nouns::has_word;
use crate::plan::value::{Value, leading_day};

#[derive(Debug, Clone, Default)]
pub(crate) struct Domain {
    pub form: Form,
    /// The values of an enum.
    pub choices: Vec<Json>,
    pub examples: Vec<Json>,
    /// As JSON Schema names it, or empty.
    pub format: String,
    /// Of a number, or of the length of a text or a list.
    pub least: Option<f64>,
    pub most: Option<f64>,
    /// Values that fit, where made-up ones would not, as under a pattern.
    pub samples: Vec<Json>,
    pub is_nullable: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Form {
    #[default]
    Any,
    Text,
    Integer,
    Number,
    Flag,
    List(Arc<Domain>),
    /// Without fields, its members are open.
    Object(Vec<Field>),
    Union(Vec<Arc<Domain>>),
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub name: String,
    pub is_required: bool,
    pub domain: Arc<Domain>,
}

impl Domain {
    pub fn of(form: Form) -> Self {
        Self { form, ..Self::default() }
    }

    /// What one value shows of it.
    pub fn like(value: &Value) -> Self {
        let field = |(name, value): &(String, Value)| Field {
            name: name.clone(),
            is_required: true,
            domain: Self::like(value).into(),
        };
        let json = value.to_json();
        let form = match (value, json.as_str()) {
            (Value::Object(members), _) => Form::Object(members.iter().map(field).collect()),
            (Value::List(items), _) => Form::List(items.first().map(Self::like).unwrap_or_default().into()),
            (_, "null") => Form::Any,
            (_, "true" | "false") => Form::Flag,
            (_, text) if text.starts_with('"') => Form::Text,
            (_, text) if text.contains('.') => Form::Number,
            _ => Form::Integer,
        };
        let text = json.to_text();
        let format = match leading_day(&text) {
            Some((_, "")) => "date",
            Some(_) => "date-time",
            _ if text.contains('@') && !text.contains([' ', '{', '[']) => "email",
            _ if text.starts_with("http") => "uri",
            _ => "",
        };
        Self { format: format.to_owned(), ..Self::of(form) }
    }

    /// Its own format, or the one that the input's name suggests.
    pub fn format_as(&self, name: &str) -> &str {
        let suggested = [
            ("email", &["email"][..]),
            ("uri", &["url", "uri", "href", "website", "homepage", "webhook"]),
            ("date", &["date"]),
            ("password", &["password", "password1", "password2"]),
        ];
        let suggested = suggested.into_iter().find(|(_, words)| has_word(name, words));
        if self.format.is_empty() { suggested.map_or("", |(format, _)| format) } else { &self.format }
    }

    /// Of a union: those of the branch that has the most of the value's members.
    pub fn fields_for(&self, value: &Value) -> &[Field] {
        let fit = |fields: &&[Field]| {
            let fits = |(name, value): &(Option<&str>, &Value)| {
                let field = fields.iter().find(|it| Some(it.name.as_str()) == *name);
                field
                    .is_some_and(|it| it.domain.choices.len() != 1 || it.domain.choices[0] == value.to_json())
            };
            value.children().into_iter().filter(fits).count()
        };
        match &self.form {
            Form::Object(fields) => fields,
            Form::Union(branches) => {
                branches.iter().rev().map(|it| it.fields_for(value)).max_by_key(fit).unwrap_or(&[])
            }
            _ => &[],
        }
    }

    /// That of what lies at the end of a way down through `value`.
    pub fn below(&self, value: &Value, way: &[usize]) -> Option<&Self> {
        let Some((first, rest)) = way.split_first() else { return Some(self) };
        let (name, child) = *value.children().get(*first)?;
        let inner = match (&self.form, name) {
            (Form::List(item), None) => item,
            (_, name) => &self.fields_for(value).iter().find(|it| Some(it.name.as_str()) == name)?.domain,
        };
        inner.below(child, rest)
    }
}
