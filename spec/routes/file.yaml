# yaml-language-server: $schema=../generated/routes.schema.json
file.list:
  params: { path: string }
  v1:
    call: GET /file
    query: { path: &inside { $relative: [$path, $directory] } }
    if_refused: &no_folder { code: not_found, next: Give the path of a folder inside the project. }
    result: { $each: ., $to: .path }
  v2:
    call: GET /api/fs/list
    query: { path: *inside }
    if_refused: *no_folder
    result: { $each: .data, $to: .path }

file.read:
  params: { path: string }
  both:
    uses:
      file: { route: file.content, args: { path: *inside } }
    result: $file

# `/file/content` of 1.x trims the text, and gives an empty one for a missing file.
file.content:
  params: { path: string }
  both:
    call: GET /api/fs/read/{path*}
    raw: true
    if_refused: { code: not_found, next: Give the path of a file inside the project. }
    result: { text: .text, bytes: .bytes }

# `/file/status` of 1.x stays empty.
file.status:
  v1:
    call: GET /vcs/status
    result: { $each: ., $to: { $shape: change } }
  v2:
    uses:
      loaded: { route: model.loaded }
    call: GET /api/vcs/status
    result: { $each: .data, $to: { $shape: change } }

# Both hosts offer the folder itself as `/`.
find.file:
  params: { query: string, type: string?, limit: integer, searchDirectory: string? }
  v1:
    call: GET /find/file
    query:
      query: $query
      type: $type
      limit: $limit
      directory: &elsewhere { $if: $searchDirectory, $then: { $absolute: [$searchDirectory, $directory] } }
    result: { $each: ., $where: { $not: { $eq: [., /] } } }
  v2:
    call: GET /api/fs/find
    query: { query: $query, type: $type, limit: $limit, "location[directory]": *elsewhere }
    result: { $each: .data, $where: { $not: { $eq: [.path, /] } }, $to: .path }

# The search of 1.x stops at ten matches, so ours comes first there too.
find.text:
  params: { pattern: string, limit: integer }
  v1:
    no_route: { local: find_text, route: find.text_on_host }
  v2:
    no_route: { local: find_text, instead: opencode_shell_execute }

find.text_on_host:
  params: { pattern: string, limit: integer }
  v1:
    call: GET /find
    query: { pattern: $pattern }
    result:
      matches:
        $each: { $take: [., $limit] }
        $to: { path: .path.text, line: .line_number, text: { $trim: .lines.text } }
      more: { $any: [{ $item: [., 9] }, { $item: [., $limit] }] }
  v2:
    no_route: { unavailable: OpenCode 2.x has no text search. }

# 1.x knows symbols only while a language server runs.
find.symbol:
  params: { query: string, limit: integer }
  v1:
    no_route: { local: find_symbol, route: find.symbol_on_host }
  v2:
    no_route: { local: find_symbol, instead: opencode_shell_execute }

find.symbol_on_host:
  params: { query: string, limit: integer }
  v1:
    call: GET /find/symbol
    query: { query: $query }
    result:
      matches:
        $each: { $take: [., $limit] }
        $to: { path: .location.uri, line: { $sum: [.location.range.start.line, 1] }, text: .name }
      more: { $any: [{ $item: [., $limit] }] }
  v2:
    no_route: { unavailable: OpenCode 2.x has no symbol search. }
