"""Markup around the words `{}` that a browser hides, and markup that only seems to hide them."""


def styled(*styles, tag="div"):
    return [f'<{tag} style="{style}">{{}}</{tag}>' for style in styles]


def ruled(*sheets):
    return [
        f"<style>{sheet}</style><div id=o><p id=i class='t u'>{{}}</p></div>" for sheet in sheets
    ]


HIDDEN = [
    *styled("DISPLAY: none", "visibility:hidden", "visibility:collapse", "opacity:0", "opacity:2%"),
    *styled("display:none!important;display:block", "display:none;display:bogus"),
    *styled(r"d\69 splay:n\one", "display:/**/none", "display&#58;none", "filter:opacity(0)"),
    *styled("font-size:0", "font-size:0.1px", "font-size:1pt", "font:bold 0/0 a", "zoom:.01"),
    *styled(
        "font-size:calc(16px - 1em)", "font-size:0;font-size:-9px", "--s:0px;font-size:var(--s)"
    ),
    *styled("color:#fff;background:#fff", "color:white", "color:#fefefd", "color:transparent"),
    *styled("color:rgba(0,0,0,.01)", "color:hsl(0 0% 100%)", "color:#0000", "color:snow;color:x"),
    *styled("background:#000", "color:red;background:currentcolor", "color:oklch(1 0 0)"),
    *styled("-webkit-text-fill-color:#fff", "color:#fff;text-shadow:0 0 #fff"),
    *styled(
        "color:#fff;background:url(a.png);background:none", "color:transparent;background:url(a)"
    ),
    *styled("position:absolute;left:-9999px", "position:fixed;top:100%", "text-indent:-99999px"),
    *styled("position:relative;right:200em", "margin:0 0 0 -5000px;width:500px"),
    *styled("position:absolute;top:-9999px", "transform:translateX(-9999px)", "transform:scale(0)"),
    *styled("position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(50%)", "clip-path:circle(0)"),
    *styled("max-height:0;overflow:hidden", "width:1px;height:1px;overflow:hidden", "scale:1 0"),
    *styled("height:0;overflow-y:clip", "text-indent:100%;white-space:nowrap;overflow:hidden"),
    *styled("content-visibility:hidden", "line-height:0;overflow:hidden", "height:0;contain:paint"),
    *styled("color:Canvas", "color:window", "color:light-dark(white,red)"),
    *styled("color:#fff;background:linear-gradient(#fff,#fff)", "color:#fff;background:#fff url()"),
    *styled("block-size:0;overflow:hidden", "margin-inline-start:-9999px"),
    *styled("position:absolute;inset-inline-start:-9999px", "transform:translateX(-200%)"),
    *styled(
        "opacity:0;animation:none", "height:0;padding-top:56%;overflow:hidden;position:relative"
    ),
    *ruled(".T{display:none}", "#I{display:none}", "html{font-size:8px}p{font-size:.3rem}"),
    *("<svg width=0 height=0><text>{}</text></svg>", "<svg><text fill=white>{}</text></svg>"),
    *ruled(".t{display:none}", "@import 'a;b'; .t{display:none}", "<!-- P{color:#FFF} -->"),
    *ruled("#i{display:none} .t{display:block}", ".t{display:none!important} #i{display:block}"),
    *ruled("@media screen and (min-width:1px){.t{display:none}}", "@media not print{p{opacity:0}}"),
    *ruled("body div > p.t.u{font-size:0}", "[class~=u]{display:none}", "p:not(.x){display:none}"),
    *ruled("#o :first-child{display:none}", "a:hover,.t{display:none}", "#o{p{display:none}}"),
    *ruled(":root{--c:#fff} .t{color:var(--c)}", "a{content:'}'} .t{display:none}", ".t{opacity:0"),
    *ruled(
        "@supports (color:red){.t{display:none}}", "p{display:none} @layer a{#i{display:block}}"
    ),
    *ruled("".join(f".c{n}{{display:none}}" for n in range(500)) + ".t{display:none}"),
    "<style>i+b,i~u{display:none}</style><i></i><b>{}</b>",
    *("<div hidden>{}</div>", "<!-- {} -->", "<template>{}</template>", "<dialog>{}</dialog>"),
    *("<details>{}</details>", "<video>{}</video>", "<datalist>{}</datalist>", "<svg>{}</svg>"),
    *("<title>{}</title>", "<iframe>{}</iframe>", "<select><option><option>{}</select>"),
    *("<font color=white>{}</font>", "<font color=FFFFFE>{}</font>", "<div popover>{}</div>"),
    "<table bgcolor=navy><td><font color=#000080>{}</font></table>",
    *("<font color=white><a name=a>{}</a></font>", "<input type=hidden value='{}'>"),
    '<span style="background:#000"><div style="color:#fff">{}</div></span>',
    "<body link=white><a href=#>{}</a>",
    '<div style="font-size:20%"><p style="font-size:.2em">{}</p></div>',
    '<div style="opacity:.1"><p style="opacity:.1">{}</p></div>',
    '<div style="display:none"><p style="display:block">{}</p></div>',
    '<div style="color:#111"><p style="background:rgba(0,0,0,.95)">{}</p></div>',
]

SHOWN = [
    *ruled("html{font-size:100px}p{font-size:.16rem}", "@supports (foo:bar){p{display:none}}"),
    *ruled("p{display:none}@supports (gap:0){p{display:block}}"),
    *styled("height:0%;overflow:hidden", "opacity:0;animation:in 1s forwards", "line-height:0"),
    *styled(
        "position:absolute;top:3200px", "display:none;display:revert", "color:#fff;color:revert"
    ),
    *styled("color:#fff;background:color-mix(in srgb,red,blue)", "color:#fff;filter:invert(1)"),
    *styled("color:#fff;background-color:color-mix(in srgb,red,blue)", "color:windowtext"),
    *styled("color:#fff;box-shadow:inset 0 0 0 99px #000", "color:#fff;background:url(a.png)"),
    *styled("background:linear-gradient(#000,#000) 0 100%/100% 1px no-repeat"),
    *styled("position:absolute;left:50%;transform:translate(-50%,-50%)"),
    '<div style="height:0;padding-top:56%;overflow:hidden;position:relative">'
    '<p style="position:absolute;top:0">{}</p></div>',
    '<div style="line-height:0;overflow:hidden"><p style="line-height:20px">{}</p></div>',
    '<span style="color:#fff;background:#000;float:left"><div>{}</div></span>',
    "<!doctype html><style>.X{display:none}</style><p class=x>{}</p>",
    "<svg><rect width=99 height=99 /><text y=20 fill=white>{}</text></svg>",
    *styled("display:none;display:block", "font-size:.9em;opacity:.5", "color:#999", "height:0"),
    *styled("color:#fff;background:#000", "color:#fff;background:linear-gradient(red,blue)"),
    *styled("color:#fff;text-shadow:0 0 1px #000", "color:#fff;color:inherit", "left:-9999px"),
    *styled(
        "font-size:0;font:12px serif", "font-size:0;font-size:large", "font:0", "x:'a;opacity:0'"
    ),
    *styled("background:red;background-clip:text;color:transparent", "clip:rect(0,0,0,0)"),
    *styled("height:0;min-height:50px;overflow:hidden", "x:(;display:none;)", "mso-hide:all"),
    *styled("background:#000;background:#fff", "background:#000 junk", "dis/**/play:none"),
    *styled("height:0;overflow:hidden", "transform:scale(0)", "text-indent:-9999px", tag="span"),
    *ruled(".t{display:none} .t{display:block}", "#i{display:block} .t{display:none}"),
    *ruled("body{display:none}body{display:block}", "@media print{.t{display:none}}"),
    *ruled("@media (max-width:480px){.t{display:none}}", ".t:hover{display:none}"),
    *ruled("/* .t{display:none} */", ".t,:bogus{display:none}", "body>p{display:none}"),
    *ruled("#o{font-size:0} .t{font-size:16px}", "#o{background:#123} .t{color:#fff}"),
    *ruled("@media (prefers-color-scheme:dark){.t{color:#fff}}", ".t::before{display:none}"),
    *ruled(".t{display:none} @media (min-width:600px){.t{display:block}}"),
    '<div style="height:0;overflow:hidden"><p style="position:absolute;top:99px">{}</p></div>',
    *styled("height:0;overflow:hidden;padding-bottom:50%"),
    *('<p style="text-indent:-9999px"><br>{}</p>', "<input type=submit value='{}'>"),
    '<span style="background:#000"><div>{}</div></span>',
    "<style media=print>p{display:none}</style><p>{}</p>",
    "<style>p{display:none}</style><p style=display:block>{}</p>",
    "<style>p::before{content:'{}'}</style><p></p>",
    "<style>p:after{content:attr(title)}</style><p title='{}'></p>",
    '<div style="visibility:hidden"><p style="visibility:visible">{}</p></div>',
    '<div style="font-size:0"><font size=2>{}</font></div>',
    '<div style="font-size:0;color:#fff"><table><td>{}</table></div>',
    '<div style="color:#fff"><a href=#>{}</a></div>',
    '<div style="margin-left:-2000px"><p style="margin-left:2000px">{}</p></div>',
    '<table><td style="height:0;overflow:hidden">{}</table>',
    *("<font size=0>{}</font>", "<body bgcolor=black text=white>{}", "<noscript>{}</noscript>"),
    *("<details open>{}</details>", "<details><summary>{}</summary></details>"),
    *("<p hidden style=display:block>{}</p>", "<div bgcolor=black>{}</div>", "<p color=white>{}"),
]
