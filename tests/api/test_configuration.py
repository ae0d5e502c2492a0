import getpass

import pytest

import mapfold as mf
from mapfold.configuration import load

XINCLUDE = 'xmlns:xi="http://www.w3.org/2001/XInclude"'


def xml(settings, final=()):
    rows = (
        f"<property><name>{key}</name><value>{value}</value><final>{str(key in final).lower()}</final></property>"
        for key, value in settings.items()
    )
    return f"<configuration>{''.join(rows)}</configuration>"


@pytest.fixture(autouse=True)
def site(sh, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(sh.folder / "site"))


def test_later_sources_win_except_over_final_keys(sh):
    sh.write("site/core-site.xml", xml(dict.fromkeys("abcdef", "core"), final="ef"))
    sh.write("site/mapred-site.xml", xml(dict.fromkeys("bcdef", "mapred")))
    sh.write("job.xml", xml({"a": "", **dict.fromkeys("cdef", "job")}))
    config = load({"d": "flag", "f": "flag"}, ["job.xml"])
    assert config == {"a": "core", "b": "mapred", "c": "job", "d": "flag", "e": "core", "f": "flag"}
    assert config.given == set("cdef")


def test_the_site_folder_defaults_to_hadoop_home(sh, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR")
    monkeypatch.setenv("HADOOP_HOME", str(sh.folder))
    sh.write("etc/hadoop/hdfs-site.xml", xml({"a": "1"}))
    assert load() == {"a": "1"}


def test_old_and_new_names_are_one_key(sh):
    sh.write("site/mapred-site.xml", xml({"mapred.reduce.tasks": 2}, final=["mapred.reduce.tasks"]))
    config = load(files=[sh.write("job.xml", xml({"mapreduce.job.reduces": 3}))])
    assert config == {"mapreduce.job.reduces": "2", "mapred.reduce.tasks": "2"}
    assert load({"mapred.reduce.tasks": 4}) == {"mapreduce.job.reduces": 4, "mapred.reduce.tasks": 4}


def test_a_user_with_no_name_can_load_a_site_file(sh, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_234_567_890)
    sh.write("site/core-site.xml", xml({"hadoop.tmp.dir": "/tmp/hadoop-${user.name}"}))
    assert load() == {"hadoop.tmp.dir": "/tmp/hadoop-${user.name}"}


def test_attributes_includes_and_blanks(sh):
    sh.write("conf/more.xml", xml({"b": "included"}))
    sh.write(
        "conf/job.xml",
        f"""\ufeff<?xml version="1.0"?><configuration {XINCLUDE}>\r
        <property name="a" value="悟空"/>
        <xi:include href="more.xml"/>
        <xi:include href="absent.xml"><xi:fallback><property name="c" value="fallback"/></xi:fallback></xi:include>
        <property><name> d </name><value> kept </value><description>not a value</description></property>
        </configuration>""",
    )
    assert load(files=["conf/job.xml"]) == {"a": "悟空", "b": "included", "c": "fallback", "d": " kept "}


@pytest.mark.parametrize(
    ("value", "expanded"),
    [
        ("${base}/${number}", "/data/7"),
        ("${${pointer}}", "/data"),
        ("${env.SET} ${env.EMPTY:-d} [${env.EMPTY-d}] ${env.UNSET-d} ${env.UNSET:-d}", "set d [] d d"),
        ("${base} ${unknown} ${base}", "/data ${unknown} ${base}"),
        ("${env.UNSET}", "${env.UNSET}"),
        ("${base}${key}", "${base}${key}"),
        ("/user/${user.name}", f"/user/{getpass.getuser()}"),
        (["${base}"], ["${base}"]),
    ],
)
def test_expansion(monkeypatch, value, expanded):
    monkeypatch.setenv("SET", "set")
    monkeypatch.setenv("EMPTY", "")
    assert load({"key": value, "base": "/data", "number": 7, "pointer": "base"})["key"] == expanded


def parts(sh, job, config=None):
    job.run(mf.Items([("a", 1)]), "out", engine=mf.Inline(), config=config, overwrite=True)
    return len(list(sh.folder.glob("out/part-*")))


def test_a_site_file_gives_only_a_default_number_of_reducers(sh):
    sh.write("site/mapred-site.xml", xml({"mapred.reduce.tasks": 3}))
    assert parts(sh, mf.Job(None, mf.Sum())) == 3
    assert parts(sh, mf.Job(None, mf.Sum(), partitions=2)) == 2
    assert parts(sh, mf.Job(None, mf.Reducer())) == 1
    assert parts(sh, mf.Job(None, mf.Reducer(), partitions=2), {"mapred.reduce.tasks": "4"}) == 4


def test_a_job_sees_every_source_from_the_command_line(sh):
    sh.write("site/core-site.xml", xml({"a": "site", "fs.defaultFS": "unknown://cluster"}))
    sh.write("job.xml", xml({"b": "${a} ${c}", "mapred.job.name": "file"}))
    sh.script(
        "job.py",
        """
        import mapfold as mf
        class Show(mf.Mapper):
            def map(self, key, value):
                return [(name, self.config[name]) for name in value.split()]
        job = mf.Job(Show())
        """,
    )
    sh.write("in", "a b mapreduce.job.name")
    rows = sh.lines("run", "job.py", "in", "-Dc=flag", "--conf", "job.xml")
    assert rows == ["a\tsite", "b\tsite flag", "mapreduce.job.name\tfile"]


def test_variables_that_loop_are_refused_without_showing_values():
    with pytest.raises(mf.Error, match="the value of a needs 20 substitutions") as raised:
        load({"a": "hunter2${b}", "b": "${a}"})
    assert "hunter2" not in str(raised.value) + repr(load({"password": "hunter2"}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("", "cannot be read as XML"),
        ("<configuration><property><value>hunter2&</value>", "line 1"),
        ("<html/>", "not a Hadoop configuration"),
        ('<?xml version="1.0" encoding="nonesuch"?><configuration/>', "nonesuch"),
        (f'<configuration {XINCLUDE}><xi:include href="job.xml"/></configuration>', "includes itself"),
    ],
)
def test_a_bad_file_is_named(sh, content, message):
    if content is not None:
        sh.write("job.xml", content)
    with pytest.raises(mf.Error, match=message) as raised:
        load(files=["job.xml"])
    assert "job.xml" in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_entities_stand_for_text_and_for_files(sh):
    sh.write("site/shared/more.xml", "<property><name>b</name><value>&word;</value></property>")
    declarations = '<!ENTITY word "悟空"><!ENTITY more SYSTEM "shared/more.xml">'
    sh.write("site/core-site.xml", f"<!DOCTYPE configuration [{declarations}]><configuration>&more;</configuration>")
    assert load() == {"b": "悟空"}


def test_a_broken_site_file_stops_only_a_job_that_uses_a_url(sh):
    sh.write("site/hdfs-site.xml", "<configuration>&undefined;</configuration>")
    done = sh.run("words", sh.write("in", "a"), "-q")
    assert (done.returncode, done.stdout, done.stderr.count(b"hdfs-site.xml")) == (0, b"a\t1\n", 1)
    assert "hdfs-site.xml cannot be read as XML" in sh.fails("words", "hdfs:///in").splitlines()[-1]


def test_a_sites_own_machinery_does_not_stop_a_job(sh):
    committer = "mapred.output.committer.class"
    site = {committer: "org.apache.hadoop.mapred.DirectFileOutputCommitter", "a": "x${b}", "b": "${a}"}
    sh.write("site/mapred-site.xml", xml(site))
    command = ("-input", sh.write("in", "a\n"), "-output", "-", "-mapper", "cat")
    assert sh.lines("streaming", *command) == ["a\t"]
    sh.write("site/yarn-site.xml", xml({"mapreduce.job.reduces": -1}))
    assert sh.lines("words", "in") == ["a\t1"]
    assert "not supported" in sh.fails("streaming", f"-D{committer}=org.example.Mine", *command, status=2)
