-- A ledger as release 0.1 wrote it. Every later release must open it, so never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, setup INTEGER, task INTEGER, trial INTEGER, request TEXT, occurrence INTEGER,
    sent_at REAL, queue_s REAL, input_bound INTEGER, output_cap INTEGER, worst_usd REAL, price_stamp INTEGER
);
INSERT INTO "calls" VALUES(1,1,1,0,'fb19ab540bb495c3df8b8057',0,1.79888913690831732752e+09,9.37400000111665576696e-05,212,100,0.001212,2201988655);
INSERT INTO "calls" VALUES(2,1,1,0,'fb19ab540bb495c3df8b8057',0,1.798889137671090126e+09,7.43719997444714e-05,212,100,0.001212,2201988655);
INSERT INTO "calls" VALUES(3,1,1,0,'295d1201d470d0130fb150b8',0,1.79888913772521400456e+09,3.7926999993942445144e-05,345,100,0.001345,2201988655);
INSERT INTO "calls" VALUES(4,1,1,1,'fb19ab540bb495c3df8b8057',0,1.79888913826134657853e+09,3.06250003632158041e-05,212,100,0.001212,2201988655);
INSERT INTO "calls" VALUES(5,1,1,1,'fb19ab540bb495c3df8b8057',0,1.79888913896492195132e+09,6.04299998485657852143e-05,212,100,0.001212,2201988655);
INSERT INTO "calls" VALUES(6,1,1,1,'2ccfd5750e95cd304c3410db',0,1.79888913898985552787e+09,3.08259996018023230135e-05,345,100,0.001345,2201988655);
CREATE TABLE lags (started_at REAL, calls INTEGER, lag_p95_s REAL, latency_p50_s REAL);
CREATE TABLE replies (
    call INTEGER PRIMARY KEY, verdict TEXT, status INTEGER, free INTEGER,
    latency_s REAL, first_token_s REAL, first_answer_s REAL,
    input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER, output_tokens INTEGER,
    reasoning_tokens INTEGER, output_chars INTEGER, reported_usd REAL, cost_usd REAL, cost_source TEXT,
    body BLOB -- text, or zlib-compressed text if long
);
INSERT INTO "replies" VALUES(1,'retry',500,1,2.43208900001263828016e-02,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0.0,NULL,'{"error": {"message": "busy"}}');
INSERT INTO "replies" VALUES(2,'answered',200,0,7.53051100036827847361e-03,NULL,NULL,20,8,0,50,NULL,2,NULL,0.00052,'study','{"id": "reply", "object": "chat.completion", "created": 0, "model": "toy", "choices": [{"index": 0, "message": {"role": "assistant", "content": "41"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 20, "completion_tokens": 50, "total_tokens": 70, "prompt_tokens_details": {"cached_tokens": 8}}}');
INSERT INTO "replies" VALUES(3,'answered',200,0,1.31235459998606529552e-02,NULL,NULL,20,NULL,NULL,90,NULL,10002,NULL,0.00092,'study',X'7801EDDA514AC43010C6F1AB943CCBB2BBF8A227F00E224B361D6DB4CD946604A5F4EE4E16B46710FE2F219949F2509ADFD3B786DC87C72E2C328FDFE1AE0B7A7D9764AD94866887A4D33C8A652DAD99168926EDC0D15793F632B69DA6B7A369D09CA47AE5790DB9F4F2F5BB516A8D6FE2AB352C3AB64988B5E66AB1D8ED5E2D263EF5FAD3341D3A06BE01FF01CF000A90100991100991100991100991100991100991100991100991100991100991100991100991100991100991100991100991F09F4B787F0E9B67ED5E73C975B878FEAE7A14CF7372D5740EDB8BB73EFFB275F3E2693DBB987E486931BC734BE9ED09BEBDF1D01AA616C7BD763A1DB7ED0735E58CD0');
INSERT INTO "replies" VALUES(4,'retry',NULL,0,0.0601306220000879,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'Server disconnected');
INSERT INTO "replies" VALUES(5,'answered',200,0,1.99532450001242978032e-02,NULL,NULL,20,NULL,NULL,50,NULL,2,NULL,0.00052,'study','{"id": "reply", "object": "chat.completion", "created": 0, "model": "toy", "choices": [{"index": 0, "message": {"role": "assistant", "content": "40"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 20, "completion_tokens": 50, "total_tokens": 70}}');
INSERT INTO "replies" VALUES(6,'stop',401,1,6.95430780001515813637e-02,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0.0,NULL,'{"error": {"message": "busy"}}');
CREATE TABLE requests (digest TEXT PRIMARY KEY, body TEXT);
INSERT INTO "requests" VALUES('fb19ab540bb495c3df8b8057','{"max_tokens":100,"messages":[{"content":"Question 0","role":"user"}],"model":"toy"}');
INSERT INTO "requests" VALUES('295d1201d470d0130fb150b8','{"max_tokens":100,"messages":[{"content":"Question 0","role":"user"},{"content":"41","role":"assistant"},{"content":"That answer is not correct. Try again, and give the complete answer.","role":"user"}],"model":"toy"}');
INSERT INTO "requests" VALUES('2ccfd5750e95cd304c3410db','{"max_tokens":100,"messages":[{"content":"Question 0","role":"user"},{"content":"40","role":"assistant"},{"content":"That answer is not correct. Try again, and give the complete answer.","role":"user"}],"model":"toy"}');
CREATE TABLE setups (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, list_price_input REAL, list_price_output REAL);
INSERT INTO "setups" VALUES(1,'a','{"deadline_s": 1800.0, "extra": {}, "max_tokens": 100, "model": "toy", "stream": false, "url": "http://127.0.0.1:8080/v1"}',NULL,NULL);
CREATE TABLE tasks (id INTEGER PRIMARY KEY, identity TEXT, benchmark TEXT, task_id TEXT);
INSERT INTO "tasks" VALUES(1,'e986b5ea8ca5faf6f57ed129.0','tasks','t0');
CREATE TABLE tools (setup INTEGER, task INTEGER, trial INTEGER, step TEXT, seconds REAL, result TEXT);
CREATE TABLE trials (
    setup INTEGER, task INTEGER, trial INTEGER, strategy TEXT, grader TEXT, passed INTEGER,
    attempts TEXT, -- JSON: [outcome, latency_s, call ids, finish reason, answer] for each attempt
    UNIQUE (setup, task, trial)
);
INSERT INTO "trials" VALUES(1,1,0,'9d28467a488cfad23d623073','0463bcccc027cdeb1c36c564',1,'[["wrong", 0.0075305110003682785, [2], "stop", "41"], ["passed", 0.013123545999860653, [3], "stop", "Hmm. 42"]]');
COMMIT;
PRAGMA application_id = 1162036564;
PRAGMA user_version = 1;
