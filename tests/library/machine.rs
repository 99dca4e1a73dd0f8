//! Requests, secrets and handles, against servers and stand-ins of the tests' own, and the annexes that they need.

use crate::common;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use common::{Project, have};

/// Answers with the request's method, target, `X-` headers and body, unless its target asks for something else.
fn answer(mut client: &TcpStream) -> io::Result<()> {
    let mut request = BufReader::new(client);
    let head: Vec<_> = request.by_ref().lines().map_while(|line| line.ok().filter(|line| !line.is_empty())).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut echo = head[0].replace(" HTTP/1.1", "");
    echo.extend(head.iter().filter(|line| line.starts_with("x-")).map(|line| format!(" [{line}] ")));
    request.take(length.unwrap_or(0)).read_to_string(&mut echo)?;
    let (status, length, body) = match &echo[..] {
        "GET /moved" => ("302 Found\r\nLocation: /there", 0, ""),
        "PURGE /missing" => ("404 Not Found", 2, "no"),
        "GET /cut" | "GET /slow" => ("200 OK", 9, "half"),
        "GET /vast" => ("200 OK", 1 << 30, ""),
        _ => ("200 OK", echo.len(), &echo[..]),
    };
    write!(
        client,
        "HTTP/1.1 {status}\r\nX-Server: test\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )?;
    if echo == "GET /slow" {
        client.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

#[test]
fn requests_reach_a_server_as_they_were_written() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    thread::spawn(move || server.incoming().flatten().for_each(|client| _ = answer(&client)));
    let expected = "200 GET /a?b=$(c);d\n200 POST /score42\n404 no\n200 GET /there\n\
        -1 0 -1\ntest 27 27\n200 PUT /item [x-note: new] abc\n\
        0\n0\n0\n0\n0\n1 9 9 GET /file\n-1 9 half\n";
    Project::copy_of("tests/programs/machine")
        .fence(&format!("run requests.ludic --headless --debug -- http://{address}"))
        .prints(expected)
        .stderr_has("requests.ludic:4: warning: the request failed: ")
        .stderr_has("its body passes 268435456 bytes")
        .stderr_has("cannot write \"absent/file\"");
}

#[test]
fn tls_takes_only_a_trusted_certificate_for_the_right_name() {
    if !have("openssl") {
        return;
    }
    let project = Project::of(
        "program P { entry { let h = Http.get(arg(1)); while Http.poll(h) < 0 { Time.sleep_us(1000) }; print(Http.status(h)) } }",
    );
    project.fence("build main.ludic --headless --debug -o get").succeeds();
    let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let signed = "-CA root.pem -CAkey root.key -addext basicConstraints=CA:FALSE -addext subjectAltName";
    for (name, more) in [("root", ""), ("other", ""), ("right", "IP:127.0.0.1"), ("wrong", "DNS:game.invalid")] {
        let more = if more.is_empty() { String::new() } else { format!("{signed}={more}") };
        project.shell(&format!("{make} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}")).succeeds();
    }
    for (served, trusted, status, said) in
        [("right", "root", 200, ""), ("right", "other", 0, "UnknownIssuer"), ("wrong", "root", 0, "not valid for name")]
    {
        let serve = format!("s_server -accept 127.0.0.1:0 -naccept 1 -www -cert {served}.pem -key {served}.key");
        let server = project.command("openssl", serve.split(' ')).stderr_null().unchecked().reader().unwrap();
        let mut lines = BufReader::new(&server).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
        let outcome =
            project.shell(&format!("env -u SSL_CERT_DIR SSL_CERT_FILE={trusted}.pem ./get https://{address}/"));
        server.kill().unwrap();
        outcome.prints(&format!("{status}\n")).stderr_has(said);
    }
}

#[test]
fn secrets_go_to_libsecret_and_its_absence_is_an_error_value() {
    let project = Project::copy_of("tests/programs/machine");
    project.fence("build secrets.ludic --headless --debug -o secrets").succeeds();
    project
        .shell("cc -shared -fPIC libsecret.c -o libsecret-1.so.0 && LD_LIBRARY_PATH=. ./secrets")
        .prints("1 \n1 1 1\nnew x 1 0\n1 0 1 []\n0 [the keyring is locked]\n");
    project
        .shell("cc -shared -xc /dev/null -o libsecret-1.so.0 && LD_LIBRARY_PATH=. ./secrets")
        .succeeds()
        .stdout_has("0 libsecret is not installed\n0 0 0\n");
}

#[test]
fn a_handle_that_is_never_let_go_is_a_leak_at_its_line() {
    let project = Project::of(
        "program P { entry { for frame in 0 .. 14 { Mem.frame(); if frame == 3 { Mem.settled() }; let tidy = arg_count() > 2; match Text.to_int(arg(1)) {
          2 => { let h = Udp.open_local(0); if tidy { Udp.close(h) } }
          3 => { let h = Http.open(\"GET\", \"\"); if tidy { Http.free(h) } }
          4 => { let h = Process.spawn(\"/bin/true\", null); if tidy { Process.free(h) } }
          5 => { let h = Job.defer(); if tidy { Job.free(h) } }
        } } } }",
    );
    project.fence("build main.ludic --headless --debug --fence=fail -o hold").succeeds();
    for (line, holder) in (2..).zip(["sockets that are not closed", "requests that", "processes that", "job_slots"]) {
        project.shell(&format!("./hold {line} tidy")).succeeds();
        project.shell(&format!("./hold {line}")).exits(86).stderr_has(&format!("main.ludic:{line}")).stderr_has(holder);
    }
}

#[test]
fn a_program_holds_an_annex_only_if_it_calls_it_and_may_use_the_librarys_names() {
    let project = Project::of(
        "program P {
          property Match { round: int }
          property Job { pay: int }
          state Clock { ticks: int }
          function job_done() -> int { return 7 }
          entry (clock: Clock) { print(new Match { round: 1 }.round + new Job { pay: 2 }.pay + clock.ticks + job_done()) }
        }",
    );
    let holds = |word| project.read("game").contains(word);
    project.shell("fence build main.ludic --headless --debug -o game && ./game").prints("10\n");
    assert!(!holds("fence_annex") && !holds("libsecret"));
    project.edit("main.ludic", "job_done())", "Regex.end(Regex.find(\"ab\", \"b\"), 0))");
    project.shell("fence build main.ludic --headless --debug -o game && ./game").prints("5\n");
    assert!(holds("regex_automata") && !holds("rustls") && !holds("num_bigint"));
    project.shell("fence build main.ludic --headless --dev -o game && ./game").prints("5\n");
}
