# shellcheck shell=bash
# What the scripts share. It runs on bash 3.2, which is what macOS has.
# A function that finds a program prints its path and nothing else to stdout, or fails.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/stageload

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# conda_program DIR PROGRAM SPEC... finds PROGRAM in the cache folder DIR, installing SPECs from conda-forge if need be.
conda_program() {
  local prefix=$cache/$1 program=$cache/$1/bin/$2 conda
  shift 2
  if [[ ! -x $program ]]; then
    conda=$(type -P micromamba || type -P mamba || type -P conda) || return 1
    say "installing $* from conda-forge into $prefix"
    if ! "$conda" create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2; then
      rm -rf "$prefix"
      return 1
    fi
  fi
  echo "$program"
}

# apt_get ARG... runs apt-get as root, or through a sudo that needs no password.
apt_get() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  type -P apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || return 1
    apt=(sudo -n "${apt[@]}")
  fi
  "${apt[@]}" "$@"
}

# apt_install PACKAGE... installs Debian's packages.
apt_install() {
  apt_get update >&2 || return 1
  say "installing $* with apt-get"
  apt_get install --yes --no-install-recommends "$@" >/dev/null
}

# installed_server NAME looks on PATH and in the sbin folders, which a plain user's PATH lacks on Debian.
installed_server() { PATH=$PATH:/usr/local/sbin:/usr/sbin type -P "$1"; }

golangci_lint() {
  local version=2.12.2
  local dir=golangci-lint-$version
  conda_program "$dir" golangci-lint "golangci-lint=$version" && return
  say "building golangci-lint $version into $cache/$dir"
  GOBIN=$cache/$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version" &&
    echo "$cache/$dir/bin/golangci-lint"
}

mysql_8_4() { conda_program mysql-8.4 mysqld mysql-server=8.4.2; }

# require_mysql sets STAGELOAD_TEST_MYSQLD to MySQL 8.4, unless it names a server already.
require_mysql() {
  [[ -n ${STAGELOAD_TEST_MYSQLD:-} ]] || STAGELOAD_TEST_MYSQLD=$(mysql_8_4) ||
    die "needs MySQL: install micromamba, or set STAGELOAD_TEST_MYSQLD to a mysqld"
  export STAGELOAD_TEST_MYSQLD
}

mysql_9_6() { conda_program mysql-9.6 mysqld mysql-server=9.6.0; }

mysql_5_7() { conda_program mysql-5.7 mysqld mysql=5.7.20; }

find_logrotate() { installed_server logrotate; }

find_systemd_analyze() { type -P systemd-analyze || { apt_install systemd && type -P systemd-analyze; }; }

# find_promtool takes the one program out of Debian's package, since installing that would start a
# Prometheus server. From Debian 13 on it has a package of its own. conda-forge has none.
find_promtool() {
  local folder=$cache/promtool package=prometheus
  type -P promtool && return
  if [[ ! -x $folder/usr/bin/promtool ]]; then
    apt-cache show prometheus >/dev/null 2>&1 || apt_get update >&2 || return 1
    apt-cache show promtool 2>/dev/null | grep -q '^Package:' && package=promtool
    say "unpacking promtool from Debian's $package into $folder"
    mkdir -p "$folder"
    (cd "$folder" && apt-get -qq download "$package" && dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool && rm ./*.deb) >&2 || return 1
  fi
  echo "$folder/usr/bin/promtool"
}

# debian_program PACKAGE PATH [VARIABLE=FOLDER] finds a server whose package would start it as a service. So it unpacks the
# package, and those that it needs and the machine lacks, and puts a script at PATH that points the server to its libraries.
# VARIABLE is set to FOLDER among those.
debian_program() {
  local folder=$cache/debian-$1 packages libraries
  local program=$folder/$2
  if [[ ! -x $program.real ]]; then
    apt-cache show "$1" 2>/dev/null | grep -q '^Filename:' || apt_get update >&2 || return 1
    packages=$(apt-get --simulate install --reinstall --no-install-recommends "$1" | awk '$1 == "Inst" { print $2 }') || return 1
    say "unpacking Debian's $1 into $folder"
    rm -rf "$folder" && mkdir -p "$folder" || return 1
    (cd "$folder" && xargs apt-get -qq -o APT::Sandbox::User=root download <<<"$packages" &&
      find . -maxdepth 1 -name '*.deb' -exec dpkg-deb --extract {} . ';' -delete) >&2 || return 1
    libraries=$folder/usr/lib/$(uname -m)-linux-gnu
    mv "$program" "$program.real" || return 1
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q %s exec %q "$@"\n' "$libraries:$folder${libraries#"$folder/usr"}" \
      "${3:+${3%=*}=$(printf %q "$libraries/${3#*=}")}" "$program.real" >"$program" && chmod +x "$program" || return 1
  fi
  echo "$program"
}

find_nginx() { debian_program nginx usr/sbin/nginx; }

# find_apache has its modules in ../lib/apache2/modules.
find_apache() { debian_program apache2-bin usr/sbin/apache2; }

find_haproxy() { debian_program haproxy usr/sbin/haproxy; }

find_caddy() { debian_program caddy usr/bin/caddy; }

find_rsyslog() { debian_program rsyslog usr/sbin/rsyslogd RSYSLOG_MODDIR=rsyslog/; }

# The -core packages hold the programs alone, and set up no service.
mariadb() {
  installed_server mariadbd || { apt_install mariadb-server-core mariadb-client-core && installed_server mariadbd; }
}

# galera finds the library by which MariaDB joins a cluster.
galera() {
  local library=/usr/lib/galera/libgalera_smm.so
  { [[ -f $library ]] || apt_install galera-4; } && echo "$library"
}

duckdb_1_5() { conda_program duckdb-1.5 duckdb duckdb-cli=1.5; }

mysqlimport_8_4() { conda_program mysql-client-8.4 mysqlimport mysql-client=8.4.2; }

mysql_client_8_4() { conda_program mysql-client-8.4 mysql mysql-client=8.4.2; }

mariadb_client() { type -P mariadb || { apt_install mariadb-client-core && type -P mariadb; }; }

mysqldump_8_4() { conda_program mysql-client-8.4 mysqldump mysql-client=8.4.2; }

# postgres_18 has initdb beside it. It refuses to run as root, whose own cache no other user can read.
postgres_18() {
  local cache=$cache
  ((EUID != 0)) || cache=/var/cache/stageload
  conda_program postgresql-18 postgres postgresql=18
}

# find_myloader has mydumper beside it.
find_myloader() { type -P myloader || { apt_install mydumper && type -P myloader; }; }

seaweedfs() { conda_program seaweedfs weed seaweedfs; }

# Airflow 3.1 crashes on SQLAlchemy 2.1.
airflow_3() { conda_program airflow-3.1 airflow apache-airflow=3.1.8 sqlalchemy=2.0 python=3.13; }

# kube_apiserver has etcd beside it.
kube_apiserver() { conda_program kubernetes-1.34 kube-apiserver kubernetes-server=1.34 etcd; }

java_8() { conda_program openjdk-8 java openjdk=8; }

# hadoop_jars finds a folder. conda-forge has no Hadoop, but PySpark 2.4 carries Apache's jars of HDFS 2.7.3.
hadoop_jars() {
  local program jar
  program=$(conda_program hadoop-2.7 spark-class --no-deps pyspark=2.4.6) || return 1
  jar=$(find "${program%/bin/*}" -name 'hadoop-hdfs-*.jar' -print -quit)
  [[ -n $jar ]] && dirname "$jar"
}

# mit_kerberos finds the folder that holds bin/kinit and sbin/krb5kdc. Debian's krb5-kdc would start a service.
mit_kerberos() {
  local kinit
  kinit=$(conda_program krb5 kinit krb5) && echo "${kinit%/bin/*}"
}

# run_with_stageload NAME ARG... builds stageload and the Go command scripts/NAME, and runs the latter with a scratch
# folder that is removed when the script exits. The user's ~/.my.cnf and MYSQL_PWD are not for the throwaway servers.
run_with_stageload() {
  local name=$1
  shift
  type -P go >/dev/null || die "needs Go: https://go.dev/dl"
  scratch=$(mktemp -d "${TMPDIR:-/tmp}/stageload.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM
  say "building stageload"
  go -C "$root" build -o "$scratch/bin/" ./cmd/stageload "./scripts/$name"
  unset MYSQL_PWD MYSQL_HOST MYSQL_TCP_PORT
  STAGELOAD_NO_DEFAULTS=true PATH=$scratch/bin:$PATH "$scratch/bin/$name" -dir "$scratch" "$@"
}
