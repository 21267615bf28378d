//! Adds columns to the lists that Spark, pandas, Avro and Hugging Face keep in a file's metadata.
//!
//! Their readers trust these lists over the file's schema. The JSON is edited as text, since the
//! order of its keys can matter and pandas writes NaN in it.

use arrow_schema::{DataType, Field, FieldRef, Fields};
use serde_json::{Value, json};

use crate::input::json::scan::{find, inside, members, unescaped};
use crate::output::annotate::json::quoted;

/// `json` with its part `old` replaced.
fn spliced(json: &str, old: &str, new: &str) -> String {
    let start = old.as_ptr().addr() - json.as_ptr().addr();
    [&json[..start], new, &json[start + old.len()..]].concat()
}

/// Puts an entry for each added field in the array or object at `path`, in place of any that has
/// its name. In an array, that name is the entry's member `name_key`.
fn with_entries(
    json: &str,
    (path, name_key): (&str, Option<&str>),
    added: &Fields,
    entry: impl Fn(&Field) -> String,
) -> Option<String> {
    let (list, mut entries) = (find(json, path)?, Vec::new());
    members(list, |key, value| {
        let name = name_key.map_or(Some(key), |name_key| find(value, name_key).and_then(inside));
        let key = if name_key.is_some() { String::new() } else { format!("\"{key}\":") };
        entries.push((name.map(unescaped), key + value));
    })
    .ok()?;
    for field in added {
        match entries.iter_mut().find(|(name, _)| name.as_deref() == Some(field.name())) {
            Some((_, existing)) => *existing = entry(field),
            None => entries.push((None, entry(field))),
        }
    }
    let entries: Vec<_> = entries.into_iter().map(|(_, entry)| entry).collect();
    let new = [&list[..1], &entries.join(","), &list[list.len() - 1..]].concat();
    Some(spliced(json, list, &new))
}

fn spark_field(field: &Field) -> Value {
    fn spark_type(field: &Field) -> Value {
        match field.data_type() {
            DataType::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| spark_field(field)).collect();
                json!({"type": "struct", "fields": fields})
            }
            DataType::List(item) => {
                let (item, has_nulls) = (spark_type(item), item.is_nullable());
                json!({"type": "array", "elementType": item, "containsNull": has_nulls})
            }
            other => primitive(other, ["string", "integer", "long", "double"]).into(),
        }
    }
    json!({"name": field.name(), "type": spark_type(field), "nullable": field.is_nullable(), "metadata": {}})
}

/// Which of a program's names for a string, the two integers and a double is this type's.
fn primitive(
    data_type: &DataType,
    [string, int32, int64, double]: [&'static str; 4],
) -> &'static str {
    match data_type {
        DataType::Utf8 => string,
        DataType::Int32 | DataType::UInt32 => int32,
        DataType::Int64 | DataType::UInt64 => int64,
        _ => double,
    }
}

/// `parent` starts the names of records, which must differ throughout a schema.
fn avro_field(field: &Field, parent: &str) -> Value {
    fn avro_type(field: &Field, parent: &str) -> Value {
        let name = format!("{parent}_{}", field.name());
        let inner = match field.data_type() {
            DataType::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| avro_field(field, &name)).collect();
                json!({"type": "record", "name": name, "fields": fields})
            }
            DataType::List(item) => json!({"type": "array", "items": avro_type(item, &name)}),
            other => primitive(other, ["string", "int", "long", "double"]).into(),
        };
        if field.is_nullable() { json!(["null", inner]) } else { inner }
    }
    json!({"name": field.name(), "type": avro_type(field, parent)})
}

/// Avro refuses a whole schema for one name that is not an identifier.
fn suits_avro(field: &FieldRef) -> bool {
    let name = field.name();
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && match field.data_type() {
            DataType::Struct(fields) => fields.iter().all(suits_avro),
            _ => true,
        }
}

/// A member of the `features` of Hugging Face's `datasets`.
fn feature(field: &Field) -> String {
    fn feature_type(field: &Field) -> String {
        match field.data_type() {
            DataType::Struct(fields) => {
                let members: Vec<_> = fields.iter().map(|field| feature(field)).collect();
                format!("{{{}}}", members.join(","))
            }
            // Every version of the library reads this way of writing a list.
            DataType::List(item) => format!("[{}]", feature_type(item)),
            other => {
                let dtype = primitive(other, ["string", "int32", "int64", "float64"]);
                json!({"dtype": dtype, "_type": "Value"}).to_string()
            }
        }
    }
    format!("{}:{}", quoted(field.name()), feature_type(field))
}

/// A level of a pandas index whose integers are evenly spaced, and so are stored in the metadata
/// alone. It needs a column once rows are left out.
#[derive(serde::Deserialize)]
pub struct RangeIndex {
    name: Value,
    pub start: i64,
    pub step: i64,
    #[serde(skip)]
    level: usize,
}

impl RangeIndex {
    /// Those in the value of the key `pandas`. A sole level with no name only numbers the rows.
    pub fn all(json: &str) -> Vec<Self> {
        let levels = find(json.trim(), "index_columns").map(serde_json::from_str::<Vec<Value>>);
        let levels = levels.and_then(Result::ok).unwrap_or_default();
        let range = |(level, entry): (usize, &Value)| {
            let range = Self { level, ..serde_json::from_value(entry.clone()).ok()? };
            (levels.len() > 1 || !range.name.is_null()).then_some(range)
        };
        levels.iter().enumerate().filter_map(range).collect()
    }

    /// The name of its column, as pyarrow would give it.
    pub fn column(&self) -> String {
        self.name.as_str().map_or_else(|| format!("__index_level_{}__", self.level), Into::into)
    }
}

fn pandas(json: &str, added: &Fields) -> Option<String> {
    let ranges = RangeIndex::all(json);
    let range_in = |field: &Field| {
        ranges.iter().find(|it| it.column() == *field.name() && field.data_type().is_integer())
    };
    let mut json = json.to_owned();
    for range in added.iter().filter_map(|field| range_in(field)) {
        let entry = find(&json, &format!("index_columns.{}", range.level))?;
        json = spliced(&json, entry, &quoted(&range.column()));
    }
    let json = &json;
    let mut levels = 0;
    find(json, "column_indexes").map(|list| members(list, |_, _| levels += 1));
    let json = with_entries(json, ("columns", Some("field_name")), added, |field| {
        // Under several levels of headings, a name is the text of a Python tuple.
        let (name, kind) = match (range_in(field), levels) {
            (Some(range), _) => (range.name.clone(), "int64"),
            (None, ..=1) => (field.name().clone().into(), "object"),
            (None, _) => (
                format!("({}{})", quoted(field.name()), ", ''".repeat(levels - 1)).into(),
                "object",
            ),
        };
        json!({"name": name, "field_name": field.name(), "pandas_type": kind, "numpy_type": kind, "metadata": null})
            .to_string()
    })?;
    // Headings that were all numbers or dates are so no longer, and pandas would fail to parse ours.
    (0..levels).try_fold(json, |json, level| {
        let old = find(&json, &format!("column_indexes.{level}"))?;
        if matches!(find(old, "pandas_type"), Some("\"unicode\"" | "\"string\"" | "\"mixed\"")) {
            return Some(json);
        }
        let mut new: serde_json::Map<_, _> = serde_json::from_str(old).ok()?;
        let plain = [
            ("pandas_type", "unicode".into()),
            ("numpy_type", "object".into()),
            ("metadata", Value::Null),
        ];
        new.extend(plain.map(|(key, value)| (key.to_owned(), value)));
        Some(spliced(&json, old, &Value::from(new).to_string()))
    })
}

/// The new value for a key, if it is one that lists the columns.
pub fn updated(key: &str, value: &str, added: &Fields) -> Option<String> {
    let (json, by_name) = (value.trim(), ("fields", Some("name")));
    match key {
        _ if added.is_empty() => None,
        "pandas" => pandas(json, added),
        "org.apache.spark.sql.parquet.row.metadata" => {
            with_entries(json, by_name, added, |field| spark_field(field).to_string())
        }
        "parquet.avro.schema" | "avro.schema" => {
            let added = added.iter().filter(|field| suits_avro(field)).cloned().collect();
            with_entries(json, by_name, &added, |field| avro_field(field, "sbfc").to_string())
        }
        "huggingface" => with_entries(json, ("info.features", None), added, feature),
        _ => None,
    }
}
