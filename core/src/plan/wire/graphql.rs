//! A request for one field of a GraphQL schema.

use crate::plan::location::Location;
use crate::plan::step::Input;
use crate::plan::value::Value;

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub endpoint: String,
    /// `query` or `mutation`.
    pub keyword: &'static str,
    pub field: String,
    /// With its colon, or empty.
    pub alias: &'static str,
    /// Each with its type.
    pub arguments: Vec<(String, String)>,
    /// The argument that takes the step's path input as a field, unless that is an argument itself.
    pub key_holder: Option<String>,
    pub selection: String,
}

impl Call {
    /// `query` and `variables`, from a step's body and the input of its path.
    pub fn body(&self, inputs: &[Input]) -> Value {
        let at = |location: Location| inputs.iter().find(|it| it.location == location);
        let mut variables = match at(Location::Body).map(|it| &it.value) {
            Some(Value::Object(members)) => members.clone(),
            _ => Vec::new(),
        };
        if let Some(Input { name, value, .. }) = at(Location::Path) {
            self.put_key(&mut variables, name, value);
        }
        variables.retain(|(name, _)| self.arguments.iter().any(|(own, _)| own == name));

        let sent = self.arguments.iter().filter(|(name, _)| variables.iter().any(|(own, _)| own == name));
        let listed = |parts: Vec<String>| {
            if parts.is_empty() { String::new() } else { format!("({})", parts.join(", ")) }
        };
        let declared = listed(sent.clone().map(|(name, own_type)| format!("${name}: {own_type}")).collect());
        let passed = listed(sent.map(|(name, _)| format!("{name}: ${name}")).collect());
        let Self { keyword, field, alias, selection, .. } = self;
        let query = format!("{keyword} {field}{declared} {{ {alias}{field}{passed}{selection} }}");
        Value::Object(vec![
            ("query".to_owned(), Value::text(&query)),
            ("variables".to_owned(), Value::Object(variables)),
        ])
    }

    /// It replaces any other value of its name, since the guard has judged this one.
    fn put_key(&self, variables: &mut Vec<(String, Value)>, name: &str, value: &Value) {
        let put = |members: &mut Vec<(String, Value)>, name: &str, value: Value| {
            members.retain(|(own, _)| own != name);
            members.push((name.to_owned(), value));
        };
        let Some(holder) = &self.key_holder else { return put(variables, name, value.clone()) };
        let mut members = match variables.iter().find(|(own, _)| own == holder) {
            Some((_, Value::Object(members))) => members.clone(),
            _ => Vec::new(),
        };
        put(&mut members, name, value.clone());
        put(variables, holder, Value::Object(members));
    }
}
