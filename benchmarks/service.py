"""The HTTP API beside the library: batches, single queries, many clients, and queries during a long join."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

import samewise
from benchmarks.features import server
from benchmarks.tasks import make_task, parser_with_data, seconds

CLIENTS = 32


def latencies(client: httpx.Client, texts: list[str]) -> str:
    times = [
        seconds(lambda text=text: client.post("/match", json={"queries": [text]}).raise_for_status()) for text in texts
    ]
    return "median {:.1f} ms, 99th percentile {:.1f} ms".format(*np.percentile(times, [50, 99]) * 1000)


def under_load(url: str, pid: int, batches: list[list[str]], expected: list[list], duration: int) -> None:
    def send(first: int) -> tuple[int, int]:
        sent = wrong = 0
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while time.monotonic() < end:
                at = (first + sent * CLIENTS) % len(batches)
                matches = client.post("/match", json={"queries": batches[at]}).raise_for_status().json()["matches"]
                found = [(each["query"], each["reference"], each["match_probability"]) for each in matches]
                # Between processes a probability can differ in its sixth digit. The library promises 0.0001.
                same = len(found) == len(expected[at]) and np.allclose(found, expected[at], rtol=0, atol=1e-4)
                sent, wrong = sent + 1, wrong + (not same)
        return sent, wrong

    end, memory = time.monotonic() + duration, []
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(send, range(CLIENTS))
        for _ in range(6):
            time.sleep(duration / 6)
            memory.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) // 256)
        sent, wrong = np.sum(list(results), axis=0)
    print(
        f"{CLIENTS} clients for {duration} s: {sent:,} requests, no error, {wrong} unlike the library's; MiB {memory}"
    )


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        left, right = (
            table.select("id", "text")
            for table in make_task(options.data, "company", options.rows, 300_000, folder, options.seed)
        )
        right.write_parquet(folder / "right.parquet")
        matcher, texts = samewise.Matcher(right, on="text"), left["text"].to_list()
        with server(folder, "right.parquet", "--on", "text") as (client, pid):
            batches = [texts[start : start + 1000] for start in range(0, 40_000, 1000)]
            for name, ask in (
                ("library", matcher.match),
                ("HTTP", lambda batch: client.post("/match", json={"queries": batch}).json()),
            ):
                ask(batches[0])
                rate = 40_000 / seconds(lambda ask=ask: list(map(ask, batches)))
                print(f"batches of 1,000, {name}: {rate:,.0f} queries a second")
            print("single queries:", latencies(client, texts[:1000]))
            batches = [texts[start : start + 20] for start in range(0, 20_000, 20)]
            under_load(
                str(client.base_url), pid, batches, [matcher.match(batch).rows() for batch in batches], options.seconds
            )
            ids = [
                client.post("/uploads?name=t.csv", content=table.write_csv()).json()["id"] for table in (left, right)
            ]
            job = client.post(
                "/joins", json={"left": ids[0], "right": ids[1], "left_on": ["text"], "right_on": ["text"]}
            ).json()["id"]
            during = latencies(client, texts[:300])
            print(
                "single queries during a join:",
                during,
                "(it had ended)" * client.get(f"/joins/{job}").json()["done"],
            )


if __name__ == "__main__":
    main()
