//! The names by which code is recognised. Each list has spaces between its words.

pub const METHODS: &str = "get post put patch delete head options";

/// The last word of a name for what a request carries.
pub const INPUTS: &str = "query params param parameters parameter args arguments argument form body data json \
    payload querystring qs filters filter input validated dto files";
/// Whole names for it.
pub const WHOLE_INPUTS: &str = "GET POST q formvalue postformvalue formfile parse_qsl";
pub const HEADERS: &str = "headers header";
pub const REQUESTS: &str = "req request ctx";
pub const REPLIES: &str = "res resp response reply w";
/// Methods that take a key.
pub const READERS: &str = "get getlist getall getone getfirst get_all get_list pop has has_key has_key? key? \
    include? fetch dig delete del remove permit require expect slice values hasownproperty containskey \
    getordefault setdefault path";
/// Calls that give their input back in another form.
pub const COPIERS: &str = "dict copy clone clonedeep deepcopy assign fromentries to_dict to_h to_unsafe_h loads \
    parse items urlsearchparams";
/// The last word of a variable that holds a key.
pub const KEYS: &str = "key k param parameter arg field name";
pub const COMPARERS: &str = "equals equalsignorecase equalfold includes include? indexof has contains";
/// The last word of a class whose fields a request fills, or of one that it extends.
pub const INPUT_CLASSES: &str =
    "schema serializer form request dto input params query body payload filterset";

/// Calls that look for a text in a longer one.
pub const SEARCHERS: &str = "startswith endswith start_with? end_with? hasprefix hassuffix split rsplit splitn \
    partition rpartition cut cutprefix cutsuffix replace replaceall includes include? contains indexof \
    lastindexof index rfind strip lstrip rstrip trim trimprefix trimsuffix trimleft trimright removeprefix \
    removesuffix delete_prefix delete_suffix chomp gsub sub join";
pub const REGEX_CALLS: &str = "compile mustcompile regexp matches matchstring fullmatch";
pub const LOADERS: &str = "require require_relative import import_module";
/// Calls that make a body of a value.
pub const ENCODERS: &str = "stringify dumps to_json encode newreader newbuffer newbufferstring";

/// Calls whose paths are those of files.
pub const FILE_CALLS: &str = "open readfile readfilesync writefile writefilesync sendfile resolve glob exists \
    existssync mkdir makedirs expand_path";
pub const SYSTEM_FOLDERS: &str = "tmp etc usr var dev proc bin opt";
/// The last word of a variable that holds the start of a URL.
pub const ORIGINS: &str = "url uri base host origin server api endpoint prefix root address";
/// Calls that give a router for what is under a path.
pub const GROUPS: &str = "group route pathprefix basepath namespace scope prefix party";
/// Calls that put one router under another.
pub const MOUNTS: &str = "use mount include_router register_blueprint register add_subapp add_namespace \
    add_router include route";
/// The last word of a variable that holds a router, and not the whole application.
pub const ROUTERS: &str = "router routes r bp blueprint api group g mux";
/// The last word of what else takes routes.
pub const APPLICATIONS: &str = "app application server route fastify";
/// Calls that declare a route whose path is their first argument, besides those named for a method.
pub const ROUTE_CALLS: &str = "all route api_route add_route add_api_route add_url_rule";
/// Options that give the path of a router.
pub const PREFIXES: &str = "prefix url_prefix route_prefix";
/// Decorators whose paths need no leading slash, besides those named for a method.
pub const ROUTE_DECORATORS: &str = "route api_route all controller path requestmapping";
/// Calls whose paths need no leading slash.
pub const URL_CALLS: &str = "path re_path url";

/// Whatever the case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|it| *it == b' ').any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

/// The `Params` of `searchParams`, and the `args` of `special_args`.
pub fn last_word(name: &str) -> &str {
    let name = name.rsplit(['_', '@', '$']).find(|it| !it.is_empty()).unwrap_or_default();
    let hump =
        name.as_bytes().windows(2).rposition(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    &name[hump.map_or(0, |at| at + 1)..]
}

/// The HTTP method in `post`, `PostMapping`, `post_json`, `add_post` or `MethodPost`.
pub fn method(name: &str) -> Option<String> {
    let name = ["Method", "add_"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    let suffixes = ["Mapping", "_json", "Json", "JSON", "Form", "ForEntity", "ForObject"];
    let name = suffixes.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    is_among(name, METHODS).then(|| name.to_ascii_uppercase())
}
