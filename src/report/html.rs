//! The parts of a page. Whatever is passed as text is escaped; pages load and run nothing.

use std::fmt::Write;

const STYLE: &str = include_str!("style.css");

/// Text that cannot be taken for markup, in an element or in a quoted attribute.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\'' => {
                write!(escaped, "&#{};", u32::from(c)).expect("writing to memory cannot fail")
            }
            c if c.is_control() => escaped.extend(c.escape_default()),
            c => escaped.push(c),
        }
    }
    escaped
}

/// A page being written from the top down.
pub struct Page(String);

impl Page {
    pub fn new(title: &str) -> Self {
        let title = escape(title);
        Self(format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{title}</title><style>{STYLE}</style></head><body><main><h1>{title}</h1>\n"
        ))
    }

    pub fn markup(&mut self, markup: &str) {
        self.0 += markup;
    }

    pub fn heading(&mut self, text: &str) {
        self.0 += &format!("<h2>{}</h2>\n", escape(text));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.0 += &format!("<p>{}</p>\n", escape(text));
    }

    /// Headline figures, each a value and what it is.
    pub fn figures(&mut self, figures: &[(String, &str)]) {
        let figure = |(value, name): &(String, &str)| {
            format!("<div><b>{}</b>{}</div>", escape(value), escape(name))
        };
        self.0 += &format!(
            "<div class=\"figures\">{}</div>\n",
            figures.iter().map(figure).collect::<String>()
        );
    }

    pub fn table(&mut self, table: &super::Table) {
        let row = |tag: &str, cells: &[String]| {
            let cell = |(column, text): (usize, &String)| {
                let class =
                    if table.text_columns.contains(&column) { " class=\"text\"" } else { "" };
                format!("<{tag}{class}><bdi>{}</bdi></{tag}>", escape(text))
            };
            format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
        };
        let body: String = table.rows.iter().map(|cells| row("td", cells)).collect();
        self.0 += &format!(
            "<div class=\"table\"><table><thead>{}</thead><tbody>{body}</tbody></table></div>\n",
            row("th", &table.header)
        );
    }

    pub fn finish(self) -> String {
        self.0 + "</main></body></html>\n"
    }
}
