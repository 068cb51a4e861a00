//! The links and forms of an HTML page.

use std::sync::Arc;

use html5gum::{StartTag, Token};

use super::domain::{Domain, Field, Form};
use super::suggestion::{Control, Suggestion};
use crate::document::{Json, html_tokens};
use crate::nouns::has_word;
use crate::plan::location::Media;
use crate::plan::value::is_drawn;

/// Words of the classes that frameworks give to a message about a refused form.
const OF_ERRORS: [&str; 5] = ["error", "errorlist", "errornote", "invalid", "danger"];
const MOST_OPTIONS: usize = 16;

/// Forms come first, since a page may have more links than are kept.
pub(super) fn read(page: &str) -> Vec<Suggestion> {
    let (mut links, mut forms, mut is_in_a_form) = (Vec::new(), Vec::<Suggestion>::new(), false);
    let (mut is_in_a_text, mut is_in_an_option) = (false, false);
    for token in html_tokens(page, true) {
        let controls = forms.last_mut().filter(|_| is_in_a_form).map(|form| &mut form.controls);
        match token {
            Token::StartTag(tag) => {
                is_in_a_text = *tag.name == b"textarea" && attribute(&tag, "name").is_some();
                is_in_an_option = *tag.name == b"option" && attribute(&tag, "value").is_none();
                match (tag.name.as_slice(), controls) {
                    (b"form", _) => {
                        forms.push(form(&tag));
                        is_in_a_form = true;
                    }
                    (b"input" | b"select" | b"textarea" | b"button", Some(controls)) => {
                        add_control(&tag, controls)
                    }
                    (b"option", Some(controls)) => {
                        add_option(
                            attribute(&tag, "value"),
                            attribute(&tag, "selected").is_some(),
                            controls.last_mut(),
                        );
                    }
                    _ => links.extend(link(&tag)),
                }
            }
            Token::String(text) if std::mem::take(&mut is_in_an_option) => {
                add_option(
                    Some(String::from_utf8_lossy(&text).trim().to_owned()),
                    false,
                    controls.and_then(|it| it.last_mut()),
                );
            }
            Token::String(text) if is_in_a_text => {
                let text = Some(String::from_utf8_lossy(&text).trim().to_owned()).filter(|it| !it.is_empty());
                if let Some(it) = controls.and_then(|all| all.last_mut()) {
                    it.value.clone_from(&text);
                }
            }
            Token::EndTag(tag) => {
                (is_in_a_form, is_in_a_text) = (is_in_a_form && *tag.name != b"form", false)
            }
            _ => {}
        }
    }
    let selectors = Vec::from_iter(links.iter().map(|link| selector(&link.url, &links)));
    forms
        .extend(links.into_iter().zip(selectors).map(|(link, extraction)| Suggestion { extraction, ..link }));
    forms
}

/// How each side finds its own link, if this one holds an id that was drawn: by what stands around that id.
fn selector(url: &str, links: &[Suggestion]) -> Option<String> {
    let in_a_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let mut ids = url.split(|c| !in_a_word(c)).filter(|word| word.split(['-', '_']).any(is_drawn));
    let first = ids.next().filter(|_| url.starts_with('/'))?;
    let (start, end) = (url.split_once(first)?.0, url.rsplit_once(ids.next_back().unwrap_or(first))?.1);

    // An earlier match may be a link that deletes something.
    let found = links.iter().find(|it| it.url.starts_with(start) && it.url.ends_with(end))?;
    let test = |(sign, text): (char, &str)| format!("[href{sign}={}]", Json::of(text).as_str());
    let tests = [('^', start), ('$', end)].into_iter().filter(|(_, text)| !text.is_empty()).map(test);
    (found.url == url).then(|| format!("css:a{}@href", String::from_iter(tests)))
}

/// What a reader sees of a page, a piece to a line. Plain text stays as it is.
pub(crate) fn text_of_page(page: &str) -> String {
    let (mut text, mut is_shown) = (String::new(), true);
    for token in html_tokens(page, true) {
        match token {
            Token::StartTag(tag) => {
                is_shown = !matches!(tag.name.as_slice(), b"script" | b"style" | b"title")
            }
            Token::EndTag(_) => is_shown = true,
            Token::String(piece) if is_shown => text += &format!("{} \n", String::from_utf8_lossy(&piece)),
            _ => {}
        }
    }
    text
}

/// Why a form that has come back was refused.
#[derive(Default)]
pub(crate) struct FormErrors {
    pub text: String,
    /// The controls that are marked as invalid, or else those beside the messages.
    pub fields: Vec<String>,
}

/// `None` unless the page has a form and a message that is marked as an error.
pub(super) fn errors(page: &str) -> Option<FormErrors> {
    let (mut errors, mut beside, mut last_control) = (FormErrors::default(), Vec::new(), None);
    let (mut has_a_form, mut is_in_a_message, mut wants_next_control) = (false, false, false);
    for token in html_tokens(page, true) {
        match token {
            Token::StartTag(tag) => {
                let class = attribute(&tag, "class").unwrap_or_default();
                let is_marked = (has_word(&class, &OF_ERRORS)
                    && !has_word(&class, &["btn", "button", "hidden"]))
                    || attribute(&tag, "aria-invalid").is_some_and(|it| it == "true");
                has_a_form |= *tag.name == b"form";
                if matches!(tag.name.as_slice(), b"input" | b"select" | b"textarea") {
                    let is_typed_in =
                        attribute(&tag, "type").is_none_or(|it| it != "hidden" && it != "submit");
                    last_control = attribute(&tag, "name").filter(|_| is_typed_in);
                    errors.fields.extend(last_control.clone().filter(|_| is_marked));
                    beside.extend(last_control.clone().filter(|_| std::mem::take(&mut wants_next_control)));
                } else if is_marked && !matches!(tag.name.as_slice(), b"a" | b"button") {
                    is_in_a_message = attribute(&tag, "hidden").is_none();
                }
            }
            Token::String(text) if is_in_a_message && !text.trim_ascii().is_empty() => {
                errors.text += &format!("{} \n", String::from_utf8_lossy(text.trim_ascii()));
                beside.extend(last_control.clone());
                (is_in_a_message, wants_next_control) = (false, true);
            }
            Token::EndTag(_) => is_in_a_message = false,
            _ => {}
        }
    }
    if errors.fields.is_empty() {
        errors.fields = beside;
    }
    (has_a_form && !errors.text.is_empty()).then_some(errors)
}

fn attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

fn link(tag: &StartTag<usize>) -> Option<Suggestion> {
    let url = ["href", "src", "hx-get"].iter().find_map(|name| attribute(tag, name))?;
    Some(Suggestion::link(&url, None))
}

fn form(tag: &StartTag<usize>) -> Suggestion {
    let is_post = attribute(tag, "method").is_some_and(|it| it.eq_ignore_ascii_case("post"));
    let is_multipart = attribute(tag, "enctype").is_some_and(|it| it.contains("multipart"));
    Suggestion {
        method: if is_post { "POST" } else { "GET" }.to_owned(),
        media: if is_multipart { Media::Multipart } else { Media::Form },
        ..Suggestion::link(&attribute(tag, "action").unwrap_or_default(), None)
    }
}

fn add_control(tag: &StartTag<usize>, controls: &mut Vec<Control>) {
    let Some(name) = attribute(tag, "name").filter(|it| !it.is_empty() && !it.contains("{{")) else { return };
    let (kind, value) = (attribute(tag, "type").unwrap_or_default().to_lowercase(), attribute(tag, "value"));
    let value = value.filter(|it| !it.contains("{{"));
    let is_button = *tag.name == b"button" || kind == "submit";
    let is_choice = is_button || kind == "radio" || kind == "checkbox";
    let choice = Json::of(value.as_deref().unwrap_or("on"));
    if let Some(known) = controls.iter_mut().find(|it| it.field.name == name) {
        return Arc::make_mut(&mut known.field.domain).choices.extend(is_choice.then_some(choice));
    }

    let bound = |names: [&str; 2]| names.iter().find_map(|name| attribute(tag, name)?.parse().ok());
    let format = match kind.as_str() {
        "url" => "uri",
        "datetime-local" => "local-date-time",
        "file" => "binary",
        "email" | "date" | "time" | "password" => &kind,
        _ => "",
    };
    let domain = Domain {
        form: if kind == "number" || kind == "range" { Form::Integer } else { Form::Text },
        choices: Vec::from_iter(is_choice.then_some(choice)),
        format: format.to_owned(),
        least: bound(["min", "minlength"]),
        most: bound(["max", "maxlength"]),
        samples: match kind.as_str() {
            "file" => crate::plan::wire::files::names(&name, &attribute(tag, "accept").unwrap_or_default()),
            _ => Vec::new(),
        },
        ..Domain::default()
    };
    // A browser sends one button, and no file that nobody chose.
    let is_required = !is_button && (kind != "file" || attribute(tag, "required").is_some());
    let value = value.filter(|it| !it.is_empty() || kind == "hidden");
    controls.push(Control {
        field: Field { name, is_required, domain: domain.into() },
        value,
        is_hidden: kind == "hidden",
    });
}

fn add_option(value: Option<String>, is_selected: bool, select: Option<&mut Control>) {
    let value = value.filter(|it| !it.is_empty() && !it.contains("{{"));
    let Some((select, value)) = select.zip(value) else { return };
    if select.field.domain.choices.len() < MOST_OPTIONS {
        Arc::make_mut(&mut select.field.domain).choices.push(Json::of(&value));
    }
    if select.value.is_none() || is_selected {
        select.value = Some(value);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_with_a_drawn_id_is_found_by_what_stands_around_that() {
        let urls = ["/about", "/log/143a8a/undo", "/log/143a8a", "/log/0aa39f/undo", "/notes/k3J9x0Qz"];
        let page = String::from_iter(urls.map(|url| format!("<a href={url}>it</a>")));
        let found =
            Vec::from_iter(super::read(&page).into_iter().map(|it| it.extraction.unwrap_or_default()));
        let (undo, note) = (r#"css:a[href^="/log/"][href$="/undo"]@href"#, r#"css:a[href^="/notes/"]@href"#);
        assert_eq!(found, ["", undo, "", "", note]);
    }
}
