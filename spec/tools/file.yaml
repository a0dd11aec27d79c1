# yaml-language-server: $schema=../generated/tools.schema.json
opencode_file_list:
  description: List one folder of the project. Folders end in a slash.
  effect: read
  with: [directory]
  params:
    path: { type: string, default: ., description: A folder inside the project. }
  route: file.list
  text: { $if: ., $then: { $join: [., "\n"] }, $else: The folder is empty. }

opencode_file_read:
  description: Read a text file of the project, unless the user's OpenCode rules protect it, as they do .env.
  effect: read
  with: [directory]
  params:
    path: { type: string, required: true }
  handler: true
  relies_on: [file.read]

opencode_file_status:
  description: The project's uncommitted files, with lines added and deleted.
  effect: read
  with: [directory]
  route: file.status

opencode_find_file:
  description: Find files and folders by a fuzzy match on their path, best first.
  effect: read
  with: [directory]
  params:
    query: { type: string, required: true }
    type: { type: string, enum: [file, directory] }
    searchDirectory: { type: string, description: "Search this folder instead; paths are then relative to it." }
    limit: &limit { type: integer, minimum: 1, maximum: 200, default: 30 }
  route: find.file
  text: { $if: ., $then: { $join: [., "\n"] }, $else: Nothing matches. }

opencode_find_text:
  description: Search the contents of the project's files with a regular expression. Skips what git ignores, and files that hold keys.
  effect: read
  with: [directory]
  params:
    pattern: { type: string, required: true }
    limit: *limit
  route: find.text
  text: &matches
    $join:
      - $concat:
          - { $each: .matches, $to: { $join: [[.path, ":", .line, ": ", .text], ""] } }
          - { $if: { $not: .matches }, $then: Nothing matches. }
          - { $if: .more, $then: "[The search stopped early. Narrow it, or raise limit.]" }
      - "\n"

opencode_find_symbol:
  description: Find where functions, types and constants are declared, by a part of their name. Goes by keywords such as fn, def and class.
  effect: read
  with: [directory]
  params:
    query: { type: string, required: true }
    limit: *limit
  route: find.symbol
  text: *matches
