use std::collections::BTreeSet;

use samediff_core::observation::source::Role::{self, Affix, Header, Key, Number, Text};

use super::*;

fn source(files: &[(&str, &str)]) -> Source {
    let facts = Vec::from_iter(files.iter().map(|(path, text)| read_file(path, text).unwrap()));
    link(&Vec::from_iter(files.iter().map(|it| it.0).zip(&facts)))
}

fn joined<T: AsRef<str>>(items: impl IntoIterator<Item = T>, between: &str) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.as_ref().to_owned())).join(between)
}

/// Shows every row that is wrong, and not only the first.
fn assert_rows<'e>(rows: impl IntoIterator<Item = (String, &'e str)>) {
    let wrong = rows.into_iter().filter(|(found, expected)| found != expected);
    let wrong = joined(wrong.map(|(found, expected)| format!("   found {found}\nexpected {expected}")), "\n");
    assert!(wrong.is_empty(), "\n{wrong}");
}

#[test]
fn functions_have_names_lines_and_uses() {
    let rows = [
        (
            "a.py",
            "import os\nMOST = 5\nclass Cart(Base):\n  check(1)\n  @cached\n  def __init__(self):\n    f = lambda: tax.rate",
            "MOST 2-2 (); Cart 3-3 (Base); Cart 4-4 (check); Cart 5-7 (cached self); f 7-7 (tax rate)",
        ),
        (
            "cart.js",
            "const a = () => b()\nx = { c() {}, d: function () {} }\nmodule.exports = () => {}",
            "a 1-1 (b); x 2-2 (); c 2-2 (); d 2-2 (); cart 3-3 (module); cart 3-3 ()",
        ),
        ("a.ts", "export class A {\n@B()\nc() {}\nconstructor() {} }", "c 2-3 (B); A 4-4 ()"),
        ("a.tsx", "const A = () => <b>{c}</b>", "A 1-1 (b c)"),
        (
            "a.go",
            "package a\nconst (\nA = 1\nB = 2\n)\nfunc C() { d := func() {} }",
            "A 3-3 (); B 4-4 (); C 6-6 (); d 6-6 ()",
        ),
        ("A.java", "class A {\nint b = 1;\nA() { c(); } }", "b 2-2 (); A 3-3 (c)"),
        ("a.rb", "class A\ndef initialize\nb.each { c }\nend\nend", "A 2-4 (b each);  3-3 (c)"),
    ];
    assert_rows(rows.map(|(path, text, expected)| {
        let show = |it: &Function| {
            format!("{} {}-{} ({})", it.name, it.lines.start(), it.lines.end(), it.uses.join(" "))
        };
        (joined(source(&[(path, text)]).files[0].functions.iter().map(show), "; "), expected)
    }));
}

#[test]
fn literals_have_roles() {
    let rows: &[(&str, Role, &str, &str)] = &[
        ("a.py", Text, "def f(a: 'T', b: Literal['x']):\n 'doc'\n g('\\x00', {'k': 1}, n='v')", "x \0 k v"),
        ("a.py", Number, "f(-1, 0x10, 1_000, 2.5)", "-1 16 1000 2.5"),
        (
            "a.py",
            Key,
            "request.args.get('a', 'no'); request.GET['b']; 'c' in params; data.pop('d')",
            "a b c d",
        ),
        (
            "a.py",
            Key,
            "def f():\n x = dict(request.args)\n del x['a']\n y['no']\n number(request, 'b')",
            "a b",
        ),
        ("a.py", Key, "key == '_a'; k in ('b', 'c'); size == 'no'", "_a b c"),
        ("a.py", Key, "@app.get('/')\ndef f(a: int = 1, b=Query(alias='c'), db=Depends(d)): pass", "a c"),
        ("a.py", Key, "class A(BaseModel):\n b: int\n c: str = 'no'", "b c"),
        ("a.py", Header, "request.headers.get('A'); m['HTTP_X_Y']; response.headers['No'] = 1", "A X-Y"),
        (
            "a.py",
            Affix,
            "a.endswith(('_b', '_c')); f'd{e}f'; 'g' + h; re.match(r'^i\\.j\\d+', k)",
            "_b _c d f g i.j",
        ),
        (
            "a.js",
            Key,
            "const x = req.query; x.a; delete x['b']; const { c, d: e, f = 1 } = req.body",
            "a b c d f",
        ),
        (
            "a.js",
            Key,
            "switch (key) { case 'a': g('no') }; ['b'].includes(key); u.searchParams.get('c')",
            "a b c",
        ),
        ("a.js", Header, "req.get('A'); req.header('B'); req.headers.c; res.header('No', 1)", "A B c"),
        ("a.js", Affix, "a.replace(/(_b|_c)$/, `d${e}`)", "_b _c d"),
        ("a.ts", Text, "import a from 'no'; require('no'); let b: 'no' = { c: '\\u{e9}' }", "c é"),
        ("a.ts", Key, "class A { b(@Query('c') d: string) {} }", "c"),
        (
            "a.go",
            Key,
            "func f() { q := r.URL.Query(); q.Get(\"a\"); r.FormValue(\"b\"); db.Query(\"no no\") }",
            "a b",
        ),
        ("a.go", Key, "type A struct { B int `json:\"b,omitempty\" db:\"no\"` }", "b"),
        ("a.go", Header, "func f() { r.Header.Get(\"A\"); w.Header().Set(\"No\", b) }", "A"),
        (
            "A.java",
            Key,
            "class A { void f(@RequestParam int a, @RequestParam(name = \"b\") int c) {} }",
            "a b",
        ),
        ("A.java", Header, "class A { void f() { request.getHeader(\"A\"); } }", "A"),
        ("a.rb", Key, "params[:a]; params.require(:b).permit(:c, :d, e: [])", "a b c d e"),
        ("a.rb", Text, "f(:a, %w[b c], d: 'e')", "a b c d e"),
    ];
    assert_rows(rows.iter().map(|(path, role, text, expected)| {
        let source = source(&[(path, text)]);
        let literals = source.functions().flat_map(|(_, it)| &it.literals).filter(|it| it.role == *role);
        (joined(literals.map(|it| &it.text), " "), *expected)
    }));
}

#[test]
fn every_spelling_of_a_parameter_becomes_one() {
    let rows = [
        ("/a/:id/:b(\\d+)", "/a/{id}/{b}"),
        ("/a/:id?", "/a /a/{id}"),
        ("/a/<int:b>/<c>/<d:int>", "/a/{b}/{c}/{d}"),
        ("^a/(?P<b>[^/]+?)/(\\d+)/?$", "/a/{b}/{id}"),
        ("/a(\\.(?P<b>json))?$", "/a /a.json"),
        ("/a/{b:[0-9]{2}}/{c...}/{{d}}", "/a/{b}/{c}/{d}"),
        ("/a/[b]/[...c]/*d", "/a/{b}/{c}/{d}"),
        ("/a(/:b)", "/a /a/{b}"),
        ("/(a|b)/%s/%s?c=d", "/a/{id}/{id2} /b/{id}/{id2}"),
        ("/a is not b", ""),
    ];
    assert_rows(rows.map(|(path, expected)| {
        (joined(paths::forms(path).iter().map(|it| paths::finish(it)), " "), expected)
    }));
}

#[test]
fn routes_have_their_prefixes() {
    let rows: &[(&[(&str, &str)], &str)] = &[
        (
            &[
                ("a/__init__.py", "bp = Blueprint('a', url_prefix='/a')"),
                ("a/views.py", "from . import bp\n@bp.route('/<b>', methods=['PUT'])\ndef f(): open('/no')"),
            ],
            "PUT /a/{b}",
        ),
        (
            &[
                ("main.py", "from api import b\napp.include_router(b.router, prefix='/a')"),
                ("api/b.py", "router = APIRouter(prefix='/b')\n@router.get('/')\ndef f(): pass"),
            ],
            "* /a router, GET /a/b/",
        ),
        (
            &[
                ("urls.py", "urlpatterns = [path('a/', include('b.urls'))]"),
                ("b/urls.py", "urlpatterns = [path('<int:pk>/', views.C.as_view()), path('d', d)]"),
            ],
            "* /a/d d, * /a/{pk}/ C",
        ),
        (
            &[(
                "a.py",
                "class BViewSet:\n @action(detail=True)\n def c(): pass\nr.register('b', BViewSet)\nu = [path('a/', include(r.urls))]",
            )],
            "* /a/b/{pk}/c/, DELETE /a/b/{pk}/ BViewSet, GET /a/b/ BViewSet, GET /a/b/{pk}/ BViewSet, \
             PATCH /a/b/{pk}/ BViewSet, POST /a/b/ BViewSet, PUT /a/b/{pk}/ BViewSet",
        ),
        (
            &[("a.py", "A = '/a'\ns = Service(path=A + '/b')\n@s.post()\ndef f(): pass")],
            "* /a, * /a/b, POST /a/b",
        ),
        (
            &[
                (
                    "app.js",
                    "const b = require('./b'); app.use('/a', b); fetch(`${baseUrl}/d/${e.id}`, { method: 'PUT' })",
                ),
                ("b/index.js", "router.route('/:id').get(show).delete(c.drop); map.get('no')"),
            ],
            "* /a b, * /a/{id}, DELETE /a/{id} drop, GET /a/{id} show, PUT /d/{id}",
        ),
        (
            &[("app.js", "for (const it of all) app.use('/a', it)"), ("b.js", "router.get('/b', c)")],
            "* /a it, GET /a/b c, GET /b c",
        ),
        (
            &[("a.js", "s.route({ method: 'GET', path: '/a', handler: b }); if (p === '/c') d()")],
            "* /c, GET /a b",
        ),
        (
            &[(
                "a.ts",
                "app.setGlobalPrefix('v')\n@Controller('a')\nexport class A { @Get(':id') b() {} @Post() c() {} }",
            )],
            "* /a A, * /v/a A, GET /a/{id}, GET /v/a/{id}, POST /a, POST /v/a",
        ),
        (
            &[("app/(x)/a/[b]/route.ts", "export function PUT() {}"), ("pages/api/index.js", "")],
            "* /api, PUT /a/{b}",
        ),
        (
            &[
                (
                    "main.go",
                    "func main() { v := r.Group(\"/v\"); b.Add(v.Group(\"/b\")); m.HandleFunc(\"GET /c/{id}\", c) }",
                ),
                ("b/b.go", "func Add(g *G) { g.POST(\"\", add) }"),
            ],
            "* /v, * /v/b, GET /c/{id} c, POST /v/b add",
        ),
        (
            &[(
                "a.go",
                "func f() { r.Route(\"/a\", func(r R) { r.Get(\"/b\", b) }); m.HandleFunc(\"/c\", c).Methods(\"PUT\") }",
            )],
            "GET /a/b b, PUT /c c",
        ),
        (
            &[(
                "A.java",
                "@RequestMapping(\"a\") class A { @GetMapping void b() {} @RequestMapping(value = {\"/c\"}, method = M.PUT) void c() {} }",
            )],
            "* /a A, GET /a, PUT /a/c",
        ),
        (
            &[(
                "config/routes.rb",
                "namespace :a do\nresources :bs, only: [:show] do\nget 'c', to: 'x#c'\nmember { post :d }\nend\nend\nget 'e' => 'x#e'",
            )],
            "GET /a/bs/{b_id}/c c, GET /a/bs/{id} show, GET /e e, POST /a/bs/{id}/d d",
        ),
        (&[("a.py", "@route('PUT', '/a')\ndef f(): redirect('/')\ndef test_f(): g('/no')")], "PUT /a"),
        (&[("a.js", "app.use('/a', b)"), ("c.js", "client.get('/c')")], "* /a b, GET /c"),
        (&[("a.rb", "get '/a/:b' do\nend")], "GET /a/{b}"),
    ];
    assert_rows(rows.iter().map(|(files, expected)| {
        let routes = source(files).files.into_iter().flat_map(|it| it.routes);
        let shown = routes.map(|it| {
            format!("{} {} {}", it.method.as_deref().unwrap_or("*"), it.path, it.handlers.join(" "))
        });
        (joined(BTreeSet::from_iter(shown.map(|it| it.trim().to_owned())), ", "), *expected)
    }));
}

#[test]
fn a_route_points_at_its_handler() {
    let source = source(&[("a.js", "app.get(\n'/a',\n(req) => {\nreq.query.b })")]);
    let handler = source.function_at(0, source.files[0].routes[0].line).unwrap();
    assert_eq!(source[handler].literals[0].text, "b");
}

#[test]
fn tests_give_requests_and_nothing_else() {
    let rows = [
        (
            "test_a.py",
            "c.post(f'/a/{b.id}', json={'c': [1, True], 'd': e()})",
            r#"POST /a/{id} {"c":[1,true]}"#,
        ),
        ("test_a.py", "b = {'c': 'd'}\nc.post('/a', data=b)", r#"POST /a {"c":"d"} form"#),
        ("test_a.py", "c.get('/a?b=1', params={'c': 'd e'})", "GET /a?b=1&c=d+e"),
        (
            "a.test.js",
            "it('GET /no', () => request(app).put('/a').query({ b: 1 }).send({ c: null }))",
            r#"PUT /a?b=1 {"c":null}"#,
        ),
        (
            "a.test.js",
            "fetch(`${url}/a`, { method: 'POST', body: JSON.stringify({ b: 1 }) })",
            r#"POST /a {"b":1}"#,
        ),
        (
            "a_test.go",
            "func f() { NewRequest(http.MethodPost, \"/a\", strings.NewReader(`{\"b\":1}`)) }",
            r#"POST /a {"b":1}"#,
        ),
        (
            "ATest.java",
            "class A { void f() { m.perform(post(\"/a/{b}\", 1).param(\"c\", \"d\")); } }",
            r#"POST /a/{b} {"c":"d"} form"#,
        ),
        ("a_spec.rb", "post \"/a/#{b}\", params: { c: -1 }, as: :json", r#"POST /a/{b} {"c":-1}"#),
    ];
    assert_rows(rows.map(|(path, text, expected)| {
        let file = source(&[(path, text)]).files.remove(0);
        assert!(file.functions.is_empty() && file.routes.is_empty());
        let show = |it: &TestRequest| {
            let body = it.body.as_ref().map_or("", |it| it.as_str());
            format!("{} {} {body} {}", it.method, it.path, if it.is_form { "form" } else { "" })
                .trim()
                .to_owned()
        };
        (joined(file.requests.iter().map(show), ", "), expected)
    }));
}

#[test]
fn broken_and_deep_code_is_read_as_far_as_it_goes() {
    let deep = format!("f(7)\n{}{}", "g([\n".repeat(5_000), "])\n".repeat(5_000));
    let broken = "f(7)\nget('/a/(é[{<\\\\', \"\\u{\", '\\xé')\nx = x\nget(x)\ndef ) {{ '";
    for path in ["a.py", "a.js", "a.ts", "a.rb"] {
        for text in [&deep, broken] {
            assert_eq!(source(&[(path, text)]).files[0].functions[0].literals[0].text, "7", "{path}");
        }
    }
}

#[test]
fn both_commits_are_read_without_what_nobody_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let git = crate::checkout::git::Git::at(folder.path());
    git.text(&["init"]).unwrap();
    let commit = |files: &[(&str, &str)]| {
        for (path, text) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        git.text(&["add", "--all", "--force"]).unwrap();
        git.text(&["write-tree"]).unwrap()
    };
    let base = commit(&[
        ("a.py", "A = 1"),
        ("dist/b.js", "b = 1"),
        ("dist/minified.js", &"b=1;".repeat(500)),
        ("generated.go", "// Code generated by a tool. DO NOT EDIT.\npackage a"),
        ("huge.py", &"\n".repeat(LARGEST_FILE + 1)),
        ("node_modules/c.js", "c = 1"),
    ]);
    let head = commit(&[("a.py", "A = 2")]);

    let Sides { base, head } =
        read(&Repository::around(folder.path()).unwrap(), Sides::new(&base, &head), &|_| true).unwrap();
    assert_eq!(joined(head.files.iter().map(|it| &it.path), " "), "a.py dist/b.js");
    assert_eq!([&base, &head].map(|it| it.files[0].functions[0].literals[0].text.as_str()), ["1", "2"]);
    assert!(Arc::ptr_eq(&base.files[1].functions, &head.files[1].functions));
}
