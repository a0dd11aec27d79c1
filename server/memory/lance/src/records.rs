//! The stored rows, and their Arrow columns.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{DataType, Field};

use crate::Error;

/// A passage of a note or of a file. Rows never change: they are added and deleted.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    /// A hash of the row's identity. Writers that race may store the same key twice; readers keep one.
    pub key: i64,
    /// The id of a note, or the path of a file.
    pub source: String,
    pub scope: String,
    pub project: String,
    pub category: String,
    /// When a note was learned, or the size and times that a file had when it was read.
    pub stamp: String,
    /// The headings and lead-in above the text.
    pub context: String,
    pub text: String,
    /// The whole note, on its first chunk only.
    pub whole: String,
    /// The names defined in the text, separated by spaces.
    pub symbols: String,
    pub first_line: u32,
    pub last_line: u32,
}

/// The embedding of one text by one embedder.
#[derive(Clone, Debug)]
pub struct Vector {
    /// A hash of the embedder's name and the text.
    pub key: i64,
    pub embedder: String,
    /// Scaled so that the largest magnitude is 127.
    pub values: Vec<i8>,
}

/// A row of open-code-as-mcp.
#[derive(Clone, Debug)]
pub struct LegacyNote {
    pub text: String,
    pub category: String,
    pub timestamp: String,
}

const CHUNK_TEXTS: [&str; 9] =
    ["source", "scope", "project", "category", "stamp", "context", "text", "whole", "symbols"];

impl Chunk {
    pub(crate) fn fields() -> Vec<Field> {
        let mut fields = vec![Field::new("key", DataType::Int64, false)];
        fields.extend(CHUNK_TEXTS.map(|name| Field::new(name, DataType::Utf8, false)));
        fields.extend(
            ["first_line", "last_line"].map(|name| Field::new(name, DataType::UInt32, false)),
        );
        fields
    }

    pub(crate) fn encode(rows: &[Self]) -> Vec<ArrayRef> {
        let texts =
            |get: fn(&Self) -> &str| Arc::new(StringArray::from_iter_values(rows.iter().map(get)));
        vec![
            Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.key))),
            texts(|row| &row.source),
            texts(|row| &row.scope),
            texts(|row| &row.project),
            texts(|row| &row.category),
            texts(|row| &row.stamp),
            texts(|row| &row.context),
            texts(|row| &row.text),
            texts(|row| &row.whole),
            texts(|row| &row.symbols),
            Arc::new(UInt32Array::from_iter_values(rows.iter().map(|row| row.first_line))),
            Arc::new(UInt32Array::from_iter_values(rows.iter().map(|row| row.last_line))),
        ]
    }

    pub(crate) fn decode(batches: &[RecordBatch]) -> Result<Vec<Self>, Error> {
        let mut rows = Vec::new();
        for batch in batches {
            let keys = column::<Int64Array>(batch, "key")?;
            let first_lines = column::<UInt32Array>(batch, "first_line")?;
            let last_lines = column::<UInt32Array>(batch, "last_line")?;
            let texts: Vec<&StringArray> =
                CHUNK_TEXTS.iter().map(|name| column(batch, name)).collect::<Result<_, _>>()?;
            rows.extend((0..batch.num_rows()).map(|row| {
                let [source, scope, project, category, stamp, context, text, whole, symbols] =
                    std::array::from_fn(|at| texts[at].value(row).to_owned());
                let (key, first_line, last_line) =
                    (keys.value(row), first_lines.value(row), last_lines.value(row));
                Self {
                    key,
                    source,
                    scope,
                    project,
                    category,
                    stamp,
                    context,
                    text,
                    whole,
                    symbols,
                    first_line,
                    last_line,
                }
            }));
        }
        Ok(rows)
    }
}

impl Vector {
    pub(crate) fn fields() -> Vec<Field> {
        vec![
            Field::new("key", DataType::Int64, false),
            Field::new("embedder", DataType::Utf8, false),
            Field::new("vector", DataType::Binary, false),
        ]
    }

    pub(crate) fn encode(rows: &[Self]) -> Vec<ArrayRef> {
        let bytes =
            |row: &Self| row.values.iter().map(|value| value.cast_unsigned()).collect::<Vec<_>>();
        vec![
            Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.key))),
            Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row.embedder))),
            Arc::new(BinaryArray::from_iter_values(rows.iter().map(bytes))),
        ]
    }

    pub(crate) fn decode(batches: &[RecordBatch]) -> Result<Vec<Self>, Error> {
        let mut rows = Vec::new();
        for batch in batches {
            let keys = column::<Int64Array>(batch, "key")?;
            let embedders = column::<StringArray>(batch, "embedder")?;
            let vectors = column::<BinaryArray>(batch, "vector")?;
            rows.extend((0..batch.num_rows()).map(|row| Self {
                key: keys.value(row),
                embedder: embedders.value(row).to_owned(),
                values: vectors.value(row).iter().map(|byte| byte.cast_signed()).collect(),
            }));
        }
        Ok(rows)
    }
}

impl LegacyNote {
    pub(crate) fn decode(batches: &[RecordBatch]) -> Result<Vec<Self>, Error> {
        let mut rows = Vec::new();
        for batch in batches {
            let texts = column::<StringArray>(batch, "text")?;
            let categories = column::<StringArray>(batch, "category")?;
            let timestamps = column::<StringArray>(batch, "timestamp")?;
            rows.extend((0..batch.num_rows()).map(|row| Self {
                text: texts.value(row).to_owned(),
                category: categories.value(row).to_owned(),
                timestamp: timestamps.value(row).to_owned(),
            }));
        }
        Ok(rows)
    }
}

pub(crate) fn column<'a, T: 'static>(batch: &'a RecordBatch, name: &str) -> Result<&'a T, Error> {
    batch.column_by_name(name).and_then(|column| column.as_any().downcast_ref()).ok_or_else(|| {
        Error::Foreign(format!("its column `{name}` is missing or has another type"))
    })
}
